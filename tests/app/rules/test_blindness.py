"""Cameras that send pictures, but not of the scene that the rules were drawn on."""

from datetime import timedelta

import cv2
import numpy as np
import pytest

from app.domain.results import Detection
from app.media.picture import Picture
from tests.app.media.test_video import read
from tests.app.rules.test_rules import GATE, START, Scene
from tests.app.rules.test_tamper import YARD, as_frame
from tests.app.support.media import write_video

NOISE = np.random.default_rng(0).normal(0, 2, (11, 240, 320))
CARD = cv2.putText(np.full((240, 320), 60, np.uint8), "NO VIDEO", (90, 125), 0, 1, 255, 2)


def with_clock(grey, step):
    return cv2.putText(grey.clip(0, 255).astype(np.uint8), f"12:00:{step // 2:02}", (5, 16), 0, 0.5, 255, 1)


def watch(scene, pictures, detections=lambda _: []):
    """Returns the events with their times, and the last impairment."""
    raised = []
    for picture in pictures:
        now = START + timedelta(seconds=picture.time_s)
        verdict = scene.engine.observe(picture.frame, detections(picture.index), picture.time_s, now, picture)
        raised += [(event.type, event.reason, picture.time_s) for event in verdict.events]
    return raised, verdict.impaired


def filmed(folder, views, **options):
    frames = [as_frame(with_clock(view, step)).rgb for step, view in enumerate(views)]
    return read(write_video(folder / "a.mp4", frames, fps=2, gop=4, **options))


VIEWS = {
    "quiet": lambda step: YARD + NOISE[step % 11],
    "barely noisy": lambda step: YARD + NOISE[step % 11] / 4 + 0.5,
    "repeated between key frames": lambda step: YARD + NOISE[step // 4 % 11],
    "frozen": lambda _: YARD + NOISE[0],
    "card": lambda _: CARD,
}


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(
    ("view", "reason"),
    [
        *((view, None) for view in ("quiet", "barely noisy", "repeated between key frames")),
        ("frozen", "frozen"),
        ("card", "no_signal"),
    ],
)
def test_a_picture_without_a_sensor_is_raised_within_30_s_even_under_a_clock(tmp_path, codec, view, reason):
    raised, impaired = watch(Scene(fps=2), filmed(tmp_path, map(VIEWS[view], range(62)), codec=codec))
    assert ([each[:2] for each in raised], impaired) == ([("camera_blind", reason)] * bool(reason), reason)


def test_a_frozen_picture_is_raised_while_its_quality_wavers():
    def picture(index):
        jpeg = cv2.imencode(
            ".jpg", (YARD + NOISE[0]).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 70 + 9 * (index % 3)]
        )
        frame = as_frame(cv2.imdecode(jpeg[1], cv2.IMREAD_GRAYSCALE))
        return Picture(lambda: frame.planes, index, index / 2, Picture(lambda: frame.planes))

    assert watch(Scene(fps=2), map(picture, range(50)))[1] == "frozen"


def test_blindness_is_raised_once_across_a_restart_and_ends_when_the_scene_appears(tmp_path):
    scene, pictures = Scene(fps=2), filmed(tmp_path, [CARD] * 80 + [YARD + NOISE[step % 11] for step in range(30)])
    raised, _ = watch(scene, pictures[:62])
    scene.take_over(scene.engine.memory())
    later, impaired = watch(scene, pictures[62:])
    assert ([each[0] for each in raised + later], impaired) == (["camera_blind", "camera_restored"], None)
    assert later[0][2] > 40


def test_a_slow_fade_to_black_is_raised_even_under_a_clock(tmp_path):
    views = [YARD * gain + NOISE[step % 11] + 6 for step, gain in enumerate(np.geomspace(1, 0.005, 200))]
    raised, impaired = watch(Scene(fps=2), filmed(tmp_path, views))
    assert ([each[:2] for each in raised], impaired) == ([("camera_blind", "dark")], "dark")


@pytest.mark.parametrize(("speed", "crossings"), [(0, 1), (2, 0), (12, 0)])
def test_a_pan_over_someone_who_stands_still_is_no_crossing(speed, crossings):
    """At speed 0 the camera stays, and it is the person who moves."""
    there = np.minimum(np.arange(60) * (speed or 2), 60)
    shifts = np.concatenate([np.zeros(30, int), there, 60 - there if speed else there * 0 + 60])

    def picture(index):
        frame = as_frame(np.roll(YARD, shifts[index] * bool(speed), 1) + NOISE[index % 11])
        return Picture(lambda: frame.planes, index, index / 10)

    def person(index):
        return [Detection(label="person", score=1, box=(130 + shifts[index], 90, 145 + shifts[index], 130), track_id=1)]

    raised, impaired = watch(Scene(lines=[GATE]), map(picture, range(len(shifts))), person)
    assert ([each[0] for each in raised].count("line_crossed"), impaired) == (crossings, None)


@pytest.mark.parametrize("side", [1, 2, 5])
def test_a_picture_of_a_few_pixels_is_judged_like_any_other(side):
    rgb = np.full((side, side, 3), 128, np.uint8)
    pictures = (Picture(lambda: rgb, step, step, Picture(lambda: rgb)) for step in range(30))
    assert watch(Scene(), pictures)[1] == "no_signal"
