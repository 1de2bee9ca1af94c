import json

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from detector.catalog import MODELS_DIR, load_model_file
from tests.support.dpm_models import as_xml, badge_component, box_of, scene


def write_set(folder, count):
    rng, document = (
        np.random.default_rng(0),
        {"images": [], "annotations": [], "categories": [{"id": 1, "name": "badge"}]},
    )
    for index in range(count):
        badges = [(x + int(rng.integers(8)), int(rng.integers(8, 90)), int(rng.integers(58, 76))) for x in (8, 84, 160)]
        Image.fromarray(scene(badges, seed=index)).save(folder / f"{index}.png")
        document["images"].append({"id": index, "file_name": f"{index}.png", "width": 240, "height": 180})
        for x1, y1, x2, y2 in (box_of(*each) for each in badges):
            document["annotations"].append({"image_id": index, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]})
    (folder / "labels.json").write_text(json.dumps(document))
    (folder / "badge.xml").write_bytes(as_xml([badge_component()]))
    return folder


@pytest.fixture(scope="module")
def badges(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("badges"), 16)


def run(*arguments):
    return main([str(each) for each in arguments])


def test_learnt_thresholds_are_tighter_and_still_find_the_objects(badges, tmp_path, capsys):
    assert run("thresholds", badges / "badge.xml", badges, "--out", out := tmp_path / "badge.npz") == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["objects"], summary["validation_objects"], summary["learnt_components"]) == (42, 6, 1)
    assert summary["validation_passed"] == 6
    assert load_model_file(out).floors[0, 1] > load_model_file(badges / "badge.xml").floors[0, 1]
    assert run("detect", badges / "0.png", "--model", out) == 0
    assert [each["label"] for each in json.loads(capsys.readouterr().out)["detections"]] == ["badge"] * 3


def test_a_lower_recall_raises_the_thresholds(badges, tmp_path):
    floors = []
    for recall in 1, 0.6:
        options = "--out", tmp_path / "badge.npz", "--recall", recall, "--overwrite"
        assert run("thresholds", badges / "badge.xml", badges, *options) == 0
        floors.append(load_model_file(tmp_path / "badge.npz").floors[0, :-1])
    assert (floors[1] > floors[0]).all()


def test_too_few_objects_are_refused(tmp_path, capsys):
    assert run("thresholds", write_set(tmp_path, 6) / "badge.xml", tmp_path, "--out", tmp_path / "badge.npz") == 1
    assert "too few" in capsys.readouterr().err
    assert not (tmp_path / "badge.npz").exists()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (MODELS_DIR / "fpdw.npz", [], "not a deformable part model"),
        ("missing.mat", [], "cannot read the model"),
        ("badge.xml", ["--recall", "97"], "--recall must be"),
        ("badge.xml", ["--class", "car"], "badge"),
        ("badge.xml", ["--out", "badge.mat"], "ends in .npz"),
        ("badge.xml", ["--out", "nowhere/badge.npz"], "no such folder"),
        ("badge.xml", ["--out", MODELS_DIR / "fpdw.npz", "--class", "car"], "exists"),
    ],
)
def test_a_mistake_gets_one_line(badges, tmp_path, capsys, model, options, message):
    assert run("thresholds", badges / model, badges, "--out", tmp_path / "badge.npz", *options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
