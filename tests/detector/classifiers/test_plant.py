"""`plant` on pictures that it never saw. Floors sit a little under the measured figures."""

import cv2
import numpy as np
import pytest

from benchmarks.harness import Run
from benchmarks.plant import plant_scores
from tests.detector.classifiers.test_models import DATA, in_still, in_video, needs_data

pytestmark = needs_data


def line_for(path):
    found = in_still(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), "plant")
    boxes = zip(found.boxes_xyxy.tolist(), found.scores.tolist(), strict=True)
    return {"source": str(path), "detections": [{"label": "plant", "box": box, "score": score} for box, score in boxes]}


@pytest.mark.parametrize(("name", "floor"), [("site-cameras", 0.42), ("site-test", 0.56)])
def test_it_finds_machines_and_lorries(name, floor):
    lines = [line_for(path) for path in sorted((DATA / name / "images").iterdir())]
    assert plant_scores(Run(name, lines))["ap"] > floor


def test_a_parked_machine_keeps_one_track():
    found = [each.above(0.5) for each in in_video(DATA / "clips/empty-1080p.mp4", "plant")]
    assert set.intersection(*(set(each.track_ids.tolist()) for each in found[20:]))


def test_passing_cars_are_seldom_plant():
    found = in_video(DATA / "clips/no-people-traffic.flv", "plant", frames=250)
    assert np.mean([len(each.above(0.5)) for each in found]) < 0.1
