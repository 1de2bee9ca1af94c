import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from app.cli.gear import judge_gear
from app.cli.inputs import FileFrame
from app.domain.results import Detection, FrameResult
from app.media.picture import Picture
from tests.app.support.media import encoded, scene, write_video

VERDICTS = {"worn", "not_worn", "unknown"}


@pytest.fixture
def detect(capsys, tmp_path, monkeypatch):
    """Gives each frame's detections."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["detect", *map(str, arguments)]) == 0
        return [json.loads(line)["detections"] for line in capsys.readouterr().out.splitlines()]

    return run


def test_a_photo_has_verdicts_only_when_asked(detect):
    Path("photo.jpg").write_bytes(encoded(scene()))
    [[plain]], [[judged]] = detect("photo.jpg", "--draw", "a.png"), detect("photo.jpg", "--gear", "--draw", "b.png")
    assert (judged.pop("helmet"), judged.pop("vest")) == ("not_worn", "not_worn")
    assert judged == plain
    assert not np.array_equal(Image.open("a.png"), Image.open("b.png"))


def test_a_track_waits_for_three_looks_and_a_still_does_not(detect):
    write_video("video.mp4", 16)
    first, *_, last = (people[0]["vest"] for people in detect("video.mp4", "--gear") if people)
    assert (first, last) == ("unknown", "not_worn")
    assert detect("video.mp4", "--gear", "--no-filter")[0][0]["vest"] == "not_worn"


def test_gear_needs_a_model_of_people(capsys, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(encoded(scene()))
    assert main(["detect", str(tmp_path), "--gear", "--model", "vehicle"]) != 0
    assert "add the model `person`" in capsys.readouterr().err


@pytest.mark.parametrize("is_video", [False, True])
def test_every_person_has_both_fields_and_nothing_else_has(is_video):
    class Video:
        step_s = 0.1

    found = [
        Detection(label="person", score=0.9, box=(20, 20, 70, 150), track_id=1),
        Detection(label="person", score=0.7, box=(25, 25, 65, 90), track_id=2),  # half of the first
        Detection(label="person", score=0.1, box=(100, 20, 110, 40)),
        Detection(label="vehicle", score=0.9, box=(120, 20, 220, 150), track_id=3),
    ]
    result = FrameResult(source="a", frame=0, width=1, height=1, windows=0, cpu_ms=0, detections=found)
    frames = [FileFrame(Picture(scene), result, Video() if is_video else None)]
    [(_, judged, _)] = judge_gear(iter(frames), has_tracks=True)
    *people, vehicle = judged.detections
    assert len(people) == 3 and all({each.helmet, each.vest} <= VERDICTS for each in people)
    assert vehicle == found[-1]
