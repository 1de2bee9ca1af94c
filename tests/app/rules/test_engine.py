"""What needs pixels: tampering, evidence and the search's focus."""

from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest

from app.domain.results import Detection, FrameResult
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.media.searching import SearchedPicture
from app.rules.engine import Watch
from app.rules.tamper import TamperCheck
from detector.detections import Detections
from detector.frame import Frame
from tests.app.support.yard import EVERYWHERE
from tracking.pipeline import Findings

START = datetime(2026, 6, 1, 17, 59, 59, tzinfo=UTC)
CHECKERS = np.kron(np.indices((60, 80)).sum(axis=0) % 2 * 255, np.ones((4, 4)))


def yard():
    rng, canvas = np.random.default_rng(0), np.full((240, 320), 130.0)
    for x, y, width, height, shade in rng.integers([0, 0, 5, 5, 40], [320, 240, 50, 50, 220], (150, 5)):
        canvas[y : y + height, x : x + width] = shade
    return canvas


YARD = yard()
KNOCKED = np.roll(YARD, (12, 25), (0, 1))
CLOTH = np.linspace(60, 110, 320) * np.ones((240, 1))


def as_frame(grey):
    return Frame(cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB))


def watch_for_tampering(views, detections=()):
    """Two noisy views a second, after five seconds of the yard."""
    check, noise = TamperCheck(), np.random.default_rng(0).normal(0, 5, (7, 240, 320))
    raised = [
        incident.reason or incident.type
        for index, view in enumerate([YARD] * 10 + views)
        for incident in check.update(as_frame(view + noise[index % 7]), detections if index >= 10 else [], index / 2)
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
        pytest.param([KNOCKED] * 140 + [CLOTH] * 9, ["moved", "covered"], "covered", id="a new view is adopted"),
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


def test_someone_close_to_the_lens_is_not_tampering():
    close = Detection(label="person", score=0.9, box=(10, 0, 310, 240))
    assert watch_for_tampering([CLOTH] * 20, [close]) == ([], None)


def test_a_camera_that_always_moves_raises_nothing():
    check = TamperCheck()
    assert not any(check.update(as_frame(np.roll(YARD, 23 * step, 1)), [], step / 2) for step in range(40))


def observe(watch, boxes_and_scores, count):
    """The notices raised on a chequered picture. Only boxes above a half are in the result."""
    boxes, scores = map(np.array, zip(*boxes_and_scores, strict=True))
    found = Findings(Detections(boxes.astype(float), scores, np.full(len(scores), "person")), 0, [], None)
    for index in range(count):
        strong = [Detection(label="person", score=s, box=b, track_id=b[0]) for b, s in boxes_and_scores if s > 0.5]
        time = START + timedelta(seconds=index / 10)
        result = FrameResult(
            source="a", frame=index, width=320, height=240, windows=0, cpu_ms=0, detections=strong, time=time
        )
        if raised := watch.observe(
            SearchedPicture(Picture(lambda: as_frame(CHECKERS).planes, index, index / 10), result, found)
        ):
            yield raised


@pytest.mark.parametrize("settings", [SiteSettings(), SiteSettings(blur_heads=False)])
def test_every_head_is_blurred_by_default_even_if_doubtful_or_masked(settings):
    mask = {"name": "street", "polygon": [[0.7, 0], [1, 0], [1, 1], [0.7, 1]], "ignore": True}
    spec = StreamSpec(name="a", source="a", zones=[{"name": "yard", "polygon": EVERYWHERE}, mask])
    people = [((30, 60, 80, 200), 0.9), ((130, 60, 180, 200), 0.2), ((240, 60, 290, 200), 0.9)]
    phantom = (10, 20, 300, 220), 0.2
    (raised,) = observe(Watch(spec, lambda: settings, lambda _: None), [*people, phantom], 5)
    picture = cv2.imdecode(np.frombuffer(raised.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert [incident.track_id for incident in raised.incidents] == [30]
    for (x1, y1, x2, _), _ in people:
        assert (picture[y1 + 6 : y1 + 28, x1 + 8 : x2 - 8].std() < 20) == settings.blur_heads
        assert picture[150:190, x1 + 8 : x2 - 8].std() > 100


def test_the_search_favours_a_zone_only_while_it_is_armed():
    day, night = [[0, 0], [0.5, 0], [0.5, 1]], [[0.5, 0], [1, 0], [1, 1]]
    zones = [
        {"name": "day", "polygon": day, "schedule": [{"start": "06:00", "end": "18:00"}]},
        {"name": "night", "polygon": night, "schedule": [{"start": "18:00", "end": "06:00"}]},
        {"name": "mask", "polygon": EVERYWHERE, "ignore": True},
    ]
    focused = []
    watch = Watch(StreamSpec(name="a", source="a", zones=zones), lambda: SiteSettings(time_zone="UTC"), focused.append)
    assert not list(observe(watch, [((0, 0, 9, 9), 0.1)], 30))
    assert [[polygon.tolist() for polygon in polygons] for polygons in focused] == [[day], [night]]
