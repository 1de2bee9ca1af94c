"""From made-up findings to results, evidence and the search's focus."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import pytest

from app.domain.checkpoint import Checkpoint
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.errors import InputError
from app.media.picture import Picture
from app.worker.analysis import Analysis
from detector.detections import Detections
from tests.app.rules.test_tamper import as_frame
from tests.app.support.yard import EVERYWHERE
from tests.support.blobs import PROFILE, Blobs
from tracking.pipeline import Findings, Pipeline

START = datetime(2026, 6, 1, 17, 59, 59, tzinfo=UTC)
CHECKERS = np.kron(np.indices((60, 80)).sum(axis=0) % 2 * 255, np.ones((4, 4)))
PEOPLE = PROFILE.model_copy(update={"label": "person"})
YARD = {"id": "1", "name": "yard", "polygon": EVERYWHERE, "loiter_s": 20}
UTC_SITE = SiteSettings(time_zone="UTC")


def analysis_of(model, zones, settings=UTC_SITE, checkpoint=None):
    spec = StreamSpec(name="a", source="a", zones=zones, min_height=48)
    analysis = Analysis(spec, lambda: settings, checkpoint or Checkpoint())
    assert analysis.configure(spec, START) is None
    analysis.use_models([model])
    return analysis


def play(analysis, frame, count, start=START):
    """What `count` frames raise."""
    pictures = (Picture(lambda: frame.planes, index, index / 10) for index in range(count))
    analysed = (analysis.analyse(picture, start + timedelta(seconds=picture.time_s)) for picture in pictures)
    return [each.raised for each in analysed if each.raised]


@pytest.mark.parametrize("settings", [SiteSettings(), SiteSettings(blur_heads=False)])
def test_every_head_is_blurred_by_default_even_if_doubtful_or_masked(settings, monkeypatch):
    mask = {"name": "street", "polygon": [[0.7, 0], [1, 0], [1, 1], [0.7, 1]], "ignore": True}
    people = [((30, 60, 80, 200), 0.9), ((130, 60, 180, 200), 0.2), ((240, 60, 290, 200), 0.9)]
    phantom = (10, 20, 300, 220), 0.2
    boxes, scores = map(np.array, zip(*people, phantom, strict=True))
    found = Detections(boxes.astype(float), scores, np.full(len(scores), "person"), boxes[:, 0])
    monkeypatch.setattr(Pipeline, "update", lambda *_: Findings(found, 0, [], None))
    (raised,) = play(analysis_of(Blobs([], PEOPLE), [YARD, mask], settings), as_frame(CHECKERS), 5)
    picture = cv2.imdecode(np.frombuffer(raised.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert [event.track_id for event in raised.events] == [30]
    for (x1, y1, x2, _), _ in people:
        assert (picture[y1 + 6 : y1 + 28, x1 + 8 : x2 - 8].std() < 20) == settings.blur_heads
        assert picture[150:190, x1 + 8 : x2 - 8].std() > 100


def test_near_plant_is_refused_without_a_model_that_finds_plant():
    with pytest.raises(InputError, match="a model that finds plant"):
        analysis_of(Blobs([], PEOPLE), [YARD | {"near_plant_m": 3}])


def test_the_search_favours_a_zone_only_while_it_is_armed(monkeypatch):
    day, night = [[0, 0], [0.5, 0], [0.5, 1]], [[0.5, 0], [1, 0], [1, 1]]
    zones = [
        {"name": "day", "polygon": day, "schedule": [{"start": "06:00", "end": "18:00"}]},
        {"name": "night", "polygon": night, "schedule": [{"start": "18:00", "end": "06:00"}]},
        {"name": "mask", "polygon": EVERYWHERE, "ignore": True},
    ]
    focused, nobody = [], Blobs([], PEOPLE)
    monkeypatch.setattr(Pipeline, "focus", lambda _, polygons: focused.extend(each.tolist() for each in polygons))
    assert play(analysis_of(nobody, zones), nobody.frame(), 30) == []
    assert focused == [day, night]


def test_a_visit_goes_on_through_a_change_of_frame_size_and_of_model():
    blobs = Blobs([(160, 120, 80)], PEOPLE)
    analysis, small = analysis_of(blobs, [YARD]), blobs.frame()
    assert len(play(analysis, small, 10)) == 1
    blobs.objects, large = [(320, 240, 160)], as_frame(small.rgb[..., 0].repeat(2, 0).repeat(2, 1))
    assert play(analysis, large, 40) == []
    analysis.use_models([Blobs(blobs.objects, PEOPLE)])
    assert play(analysis, large, 40) == []


def test_a_stored_checkpoint_of_format_1_carries_its_visit_on_and_counts_the_time_away():
    """It was taken a second after `START`, of the scene that this test draws."""
    checkpoint = Checkpoint.model_validate_json((Path(__file__).parent / "checkpoint-1.json").read_text())
    blobs = Blobs([(160, 120, 80)], PEOPLE)
    (raised,) = play(
        analysis_of(blobs, [YARD], checkpoint=checkpoint), blobs.frame(), 40, START + timedelta(seconds=30)
    )
    assert [(event.type, event.track_id, round(event.duration_s)) for event in raised.events] == [("loitering", 7, 30)]
