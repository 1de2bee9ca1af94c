import json

import cv2
import numpy as np
import pytest

from app.domain.results import Detection
from app.rules.tamper import TamperCheck
from detector.frame import Frame


def yard():
    rng, canvas = np.random.default_rng(0), np.full((240, 320), 130.0)
    for x, y, width, height, shade in rng.integers([0, 0, 5, 5, 40], [320, 240, 50, 50, 220], (150, 5)):
        canvas[y : y + height, x : x + width] = shade
    return canvas


YARD = yard()
KNOCKED = np.roll(YARD, (12, 25), (0, 1))
BETWEEN_LORRIES = np.where(abs(np.arange(320) - 160) <= 30, YARD, YARD[::-1, ::-1])
CLOTH = np.linspace(60, 110, 320) * np.ones((240, 1))


def as_frame(grey):
    return Frame(cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB))


def watch_for_tampering(views, detections=(), has_shapes=False):
    """Two noisy views a second, after five seconds of the yard."""
    check, noise = TamperCheck(), np.random.default_rng(0).normal(0, 5, (7, 240, 320))
    check.has_shapes = has_shapes
    raised = [
        event.reason or event.type
        for index, view in enumerate([YARD] * 10 + views)
        for event in check.update(as_frame(view + noise[index % 7]), detections if index >= 10 else [], index / 2)
    ]
    return raised, check.impairment


@pytest.mark.parametrize(
    ("views", "raised", "impairment"),
    [
        pytest.param([YARD] * 20, [], None, id="still"),
        pytest.param([CLOTH] * 140, ["covered"], "covered", id="covered"),
        pytest.param([0 * YARD] * 20, ["covered"], "covered", id="blacked out"),
        pytest.param([CLOTH] * 20 + [YARD] * 6, ["covered", "camera_restored"], None, id="uncovered"),
        pytest.param([CLOTH] * 4 + [YARD] * 10, [], None, id="a bird"),
        pytest.param([KNOCKED] * 20, ["moved"], "moved", id="knocked"),
        pytest.param(
            [KNOCKED] * 140 + [CLOTH] * 9,
            ["moved", "camera_restored", "covered"],
            "covered",
            id="a new view is adopted",
        ),
        pytest.param([YARD * gain for gain in np.linspace(1, 0.15, 40)], [], None, id="dusk"),
        pytest.param([YARD * gain for gain in np.geomspace(1, 0.005, 200)], [], "dark", id="dusk to black"),
        pytest.param([YARD * 0.25] * 20, [], None, id="floodlights off"),
        pytest.param([255 - YARD] * 20, [], None, id="infrared"),
        pytest.param([np.roll(YARD, step % 3 - 1, 1) for step in range(20)], [], None, id="wind"),
        pytest.param([np.hstack([CLOTH[:, :160], YARD[:, 160:]])] * 20, [], None, id="a lorry fills half"),
    ],
)
def test_tampering(views, raised, impairment):
    assert watch_for_tampering(views) == (raised, impairment)


@pytest.mark.parametrize(
    ("views", "raised", "impairment"),
    [
        pytest.param([KNOCKED] * 300, ["moved"], "moved", id="knocked"),
        pytest.param([YARD[::-1, ::-1]] * 300, ["moved"], "moved", id="turned away"),
        pytest.param([KNOCKED] * 140 + [YARD] * 6, ["moved", "camera_restored"], None, id="put back"),
        pytest.param([BETWEEN_LORRIES] * 140, ["moved", "camera_restored"], None, id="mostly hidden"),
    ],
)
def test_a_view_with_shapes_is_given_up_only_for_one_in_the_same_place(views, raised, impairment):
    assert watch_for_tampering(views, has_shapes=True) == (raised, impairment)


def test_someone_close_to_the_lens_is_not_tampering():
    close = Detection(label="person", score=0.9, box=(10, 0, 310, 240))
    assert watch_for_tampering([CLOTH] * 20, [close]) == ([], None)


def test_a_camera_that_always_moves_raises_nothing():
    check = TamperCheck()
    assert not any(check.update(as_frame(np.roll(YARD, 23 * step, 1)), [], step / 2) for step in range(40))


@pytest.mark.parametrize(("fps", "after_s"), [(10, 3), (2, 3), (1, 3), (0.25, 4), (0.1, 10)])
def test_a_covered_lens_is_raised_after_3_s_or_two_frames_at_any_rate(fps, after_s):
    check, covered = TamperCheck(), round(30 * fps)
    frames = [as_frame(YARD)] * covered + [as_frame(CLOTH)] * covered
    raised = [(index - covered) / fps for index, frame in enumerate(frames) if check.update(frame, [], index / fps)]
    assert raised == [pytest.approx(after_s, abs=0.6)]


@pytest.mark.parametrize(
    ("before", "after", "raised", "impairment"),
    [
        (YARD, YARD, [], None),
        (YARD, KNOCKED, ["moved"], "moved"),
        (CLOTH, CLOTH, [], "covered"),
        (CLOTH, YARD, [None], None),
    ],
)
def test_the_view_is_handed_over(before, after, raised, impairment):
    check = TamperCheck()
    for index, view in enumerate([YARD] * 10 + [before] * 10):
        check.update(as_frame(view), [], index / 2)
    check = TamperCheck(json.loads(json.dumps(check.save())))
    larger = as_frame(cv2.resize(after, (640, 480)))
    events = [event for index in range(10) for event in check.update(larger, [], 3600 + index / 2)]
    assert ([event.reason for event in events], check.impairment) == (raised, impairment)
