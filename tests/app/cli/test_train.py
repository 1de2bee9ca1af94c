import importlib.util
import json

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from detector.boxes import overlaps
from tests.detector.training.drawn import wagon_photo, write_wagons


@pytest.fixture
def train(tmp_path, capsys):
    def run(*arguments):
        usual = ["train", tmp_path / "set", "--label", "wagon", "--out", tmp_path / "wagon.npz"]
        status = main([*map(str, usual), *map(str, arguments)])
        out, error = capsys.readouterr()
        return json.loads(out) if status == 0 else error

    write_wagons(tmp_path / "set", 24)
    return run


@pytest.fixture
def torch():
    """Training flushes subnormal numbers to zero for its whole process, which later tests must not inherit."""
    yield (torch := pytest.importorskip("torch", reason="needs the `train` extra"))
    torch.set_flush_denormal(False)


@pytest.mark.usefixtures("torch")
def test_an_interrupted_training_resumes_and_its_model_finds_fresh_objects(train, tmp_path, capsys, monkeypatch):
    from detector.training.network import loop

    learn, steps = loop.Trainer._learn, []

    def learn_until_the_power_fails(trainer):
        steps.append(len(steps))
        if len(steps) == 3:
            raise KeyboardInterrupt
        return learn(trainer)

    monkeypatch.setattr(loop.Trainer, "_learn", learn_until_the_power_fails)
    with monkeypatch.context() as eager:
        eager.setattr(loop, "_SAVE_EVERY_S", 0)
        train("--steps", 40)
    assert not (tmp_path / "wagon.npz").exists()
    figures = train("--steps", 40)
    assert len(steps) == 81  # forty for each network, and the one that was lost
    assert figures["ap"] > 0.7
    assert f"{figures['ap']:.3f}" in (tmp_path / "wagon.md").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"set", "wagon.md", "wagon.npz"}

    rng, boxes = np.random.default_rng(1), []
    for index in range(8):
        rgb, box = wagon_photo(rng)
        Image.fromarray(rgb).save(tmp_path / f"{index}.png")
        boxes.append(box)
    assert main(["detect", *map(str, sorted(tmp_path.glob("*.png"))), "--model", figures["model"]]) == 0
    found = [json.loads(line)["detections"] for line in capsys.readouterr().out.splitlines()]
    assert {each["label"] for detections in found for each in detections} == {"wagon"}
    ious = [
        overlaps(np.array([each["box"] for each in detections], float).reshape(-1, 4), np.array([box], float))[0]
        for detections, box in zip(found, boxes, strict=True)
    ]
    assert sum((iou > 0.5).any() for iou in ious) >= 6


def test_a_check_counts_the_labels_and_writes_nothing(train, tmp_path):
    figures = train("--check", "--label", "rolling stock", "--class", "wagon")
    assert (figures["training"]["objects"], figures["validation"]["objects"], figures["steps"]) == (20, 4, 1500)
    assert figures["classes"] == {"wagon": 24}
    assert [path.name for path in tmp_path.iterdir()] == ["set"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "cart"], "choose with --class from wagon (24)"),
        (["--label", " "], "--label needs"),
        (["--out", "model.pt"], "ends in .npz"),
        (["--out", "absent/model.npz"], "no such folder for --out"),
        (["--steps", "0"], "--steps"),
        (["absent"], "absent: no such folder"),
    ],
)
def test_a_mistake_is_one_line(train, arguments, message):
    (line,) = train(*arguments).splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["wagon.npz", "wagon.md"])
def test_nothing_is_overwritten_unasked(train, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert f"{name} exists" in train()
    assert "steps" in train("--overwrite", "--check")


def test_every_faulty_file_is_named(train, tmp_path):
    (tmp_path / "set/labels/3.txt").write_text("\n1 0.5 0.5 7 0.2")
    (photo := tmp_path / "set/images/5.jpg").write_bytes(photo.read_bytes()[:2000])
    label, image, summary = train().splitlines()
    assert "3.txt:2: 7 is out of range" in label
    assert "5.jpg: the image is damaged" in image
    assert "2 faults" in summary


def test_the_missing_extra_is_named(train, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: None if name == "torch" else find(name, *rest))
    assert "`train` extra" in train()


def test_only_a_check_needs_no_out(tmp_path, capsys):
    write_wagons(tmp_path / "set", 24)
    command = ["train", str(tmp_path / "set"), "--label", "wagon"]
    assert main([*command, "--check"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"] == {"wagon": 24}
    assert main(command) != 0
    assert "--out is needed" in capsys.readouterr().err
