import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from detector.catalog import load_model, load_model_file
from detector.seam import Profile
from tests.app.cli.test_evaluate import write_labels
from tests.app.support.media import scene, write_video
from tests.support.faces import FACE_FILE, portrait


@pytest.fixture
def people(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "person.png")
    return write_labels(tmp_path, [{"file_name": "person.png"}, {"file_name": "unlabelled, so never read.png"}])


@pytest.fixture
def heads(tmp_path):
    Image.fromarray(portrait(60)).save(tmp_path / "head.png")
    document = {
        "images": [{"id": 0, "file_name": "head.png"}],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": [130, 90, 60, 60]}],
        "categories": [{"id": 1, "name": "head"}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(document))
    return tmp_path


@pytest.fixture
def support(capsys):
    def run(*arguments):
        status = main(["support", *map(str, arguments)])
        out, error = capsys.readouterr()
        return json.loads(out) if status == 0 else error

    return run


def assert_same_but_for_support(copy, original, figures):
    assert figures["model_support"] == list(original.profile.support) != figures["support"]
    assert copy.profile == original.profile.model_copy(update={"support": tuple(figures["support"])})
    assert type(copy) is type(original)


@pytest.mark.parametrize("model", ["hog", "person"])
def test_the_copy_of_a_model_has_the_measured_support(support, people, model):
    figures = support(people, "--model", model, "--out", people / "copy.npz")
    assert figures["objects"] == 1 and figures["peak_accepted"] == 1
    assert_same_but_for_support(load_model_file(people / "copy.npz"), load_model(model), figures)


def test_a_cascade_file_is_plotted_and_copied(support, heads):
    outputs = "--out", heads / "copy.npz", "--plot", heads / "region.png"
    figures = support(heads, "--model", FACE_FILE, "--label", "head", *outputs)
    assert np.abs(figures["peak_offset"][:2]).max() <= 0.1 and max(figures["support"][:2]) < 0.15
    assert_same_but_for_support(load_model_file(heads / "copy.npz"), load_model("face"), figures)
    with Image.open(heads / "region.png") as plot:
        assert plot.format == "PNG"


def test_a_video_gives_its_labelled_frames(support, tmp_path):
    write_video(tmp_path / "v.mp4", 6)
    assert support(write_labels(tmp_path, [{"frame": 2}], {"video": "v.mp4"}), "--model", "hog")["objects"] == 1
    assert "frame 6 is labelled" in support(write_labels(tmp_path, [{"frame": 6}], {"video": "v.mp4"}))


def test_a_model_that_no_file_can_hold_is_not_copied(support, people, monkeypatch):
    @dataclass
    class PlugIn:
        profile: Profile

    monkeypatch.setattr(sys.modules["app.cli.support"], "load_models", lambda _: [PlugIn(load_model("hog").profile)])
    assert "cannot be written as a model file" in support(people, "--model", "mine", "--out", people / "copy.npz")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "copy.xml"], "ends in .npz"),
        (["--out", "no/such/copy.npz"], "no such folder"),
        (["--plot", "region.txt"], "--plot needs a name"),
        (["--model", "."], "is a folder"),
        (["--model", "face"], "no label 'face'"),
        (["--label", "car"], "no labelled object"),
    ],
)
def test_mistakes_get_one_line(support, people, arguments, message):
    error = support(people, *arguments)
    assert message in error and error.count("\n") == 1
