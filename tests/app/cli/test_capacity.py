import asyncio
import re
from types import SimpleNamespace

import av
import pytest

from app import limits
from app.capacity import trials
from app.capacity.clips import Camera, write_clip
from app.capacity.trials import Trial, Trials
from app.capacity.yard import PEOPLE, yard_frames
from app.cli import main
from detector.catalog import load_model
from detector.frame import Frame
from detector.options import SearchOptions
from tests.app.support.media import write_video
from tracking.pipeline import Footage, Pipeline


@pytest.mark.parametrize("room", [0.4, 1.2, 3, 17, 40, 500])
@pytest.mark.parametrize("seeming_load", [0.6, 1])
def test_the_count_was_really_carried_and_is_near_the_most(room, seeming_load):
    """A box with `room` for so many cameras. A small trial may look lighter than it is."""
    tried = []

    class Box(Trials):
        async def run(self, video, cameras):
            tried.append(cameras)
            load = cameras / room
            return Trial(cameras, min(load * (seeming_load if load < 0.3 else 1), 1), 10, load <= trials.MOST_LOAD)

    registry = SimpleNamespace(supervisor=SimpleNamespace(shared_processes=[1, 2]))
    best = asyncio.run(Box(registry, [], print).most_carried(None))
    assert best.cameras in tried and len(tried) <= 5
    assert best.is_carried == (room > 1)
    assert not best.is_carried or min(int(0.75 * room), limits.STREAMS) <= best.cameras <= 0.9 * room


def test_the_drawn_site_shows_its_people_to_the_model():
    pipeline, frames = Pipeline([load_model("person")], SearchOptions(), Footage.VIDEO), yard_frames(10)
    counts = [len(pipeline.update(Frame(next(frames)), step / 10).detections.above(0.5)) for step in range(30)]
    assert PEOPLE - 1 <= counts[-1] <= PEOPLE + 1


def test_a_clip_has_the_size_rate_and_key_frames_of_a_camera(tmp_path):
    frames = [Frame(next(yard_frames(10)))] * 25
    with av.open(write_clip(tmp_path / "clip.mp4", frames, Camera(320, 180, 10))) as video:
        decoded = list(video.decode(video=0))
    assert [(frame.width, frame.height, frame.time) for frame in decoded] == [(320, 180, n / 10) for n in range(25)]
    assert [n for n, frame in enumerate(decoded) if frame.key_frame] == [0, 20]


def test_the_command_measures_a_recording_through_real_workers(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(main.__globals__["capacity"].__globals__, "CAMERAS", [Camera(160, 120, 25)])
    monkeypatch.setattr(trials, "SETTLE_S", 0.2)
    monkeypatch.setattr(trials, "TRIAL_S", 1.0)
    monkeypatch.setattr(limits, "STREAMS", 2)
    assert main(["capacity", str(write_video(tmp_path / "gate.mp4", 10)), "--workers", "1"]) == 0
    rows = re.findall(r"^ +(.* fps) +\d.*%", capsys.readouterr().out, re.MULTILINE)
    assert rows == ["As recorded: 192x160, 10 fps", "H.264, 160x120, 25 fps"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent.mp4"], "absent.mp4: "), ([__file__], "video"), (["--model", "cat"], "choose from")],
)
def test_a_mistake_is_refused_before_any_trial(arguments, cause, capsys):
    assert main(["capacity", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
