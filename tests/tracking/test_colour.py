import numpy as np
import pytest

from detector.frame import Frame
from tests.support.blobs import Blobs, centres
from tests.tracking.test_filter import play
from tracking.belief import MODE
from tracking.colour import ColourTracker


def picture(*figures):
    rgb = np.full((240, 320, 3), 120, np.uint8)
    for x, shirt, trousers in figures:
        rgb[80:120, max(x - 16, 0) : x + 16], rgb[120:160, max(x - 16, 0) : x + 16] = shirt, trousers
    return Frame(rgb)


def belief_at(*places):
    belief = np.zeros(len(places), MODE)
    belief["mean"] = np.reshape([(x, y, np.log(80)) for x, y in places], (-1, 3))
    belief["log_aspect"], belief["sightings"] = np.log(0.4), 1
    return belief


@pytest.mark.parametrize("seed", range(5))
def test_two_who_cross_in_swapped_colours_are_told_apart(seed):
    red, blue = (200, 40, 40), (40, 40, 200)
    frames = [picture((100 + 6 * step, red, blue), (220 - 6 * step, blue, red)) for step in range(21)]
    belief, rng = belief_at((100, 120), (220, 120)), np.random.default_rng(seed)
    tracker = ColourTracker(belief, frames[0], rng)
    for frame in frames[1:]:
        tracker.follow(belief, frame, 0.1, rng)
    assert belief["mean"][:, :2] == pytest.approx(np.array([[220, 120], [100, 120]]), abs=10)


@pytest.mark.parametrize("places", [[], [(-500, 1e4)]])
def test_nobody_and_someone_outside_the_picture_are_harmless(places):
    belief, rng = belief_at(*places), np.random.default_rng(0)
    ColourTracker(belief, picture(), rng).follow(belief, picture(), 5.0, rng)
    assert np.isfinite(belief["mean"]).all()


def test_frames_between_detections_score_no_window_and_keep_the_track():
    places = [60 + 4 * step for step in range(30)]
    results = play(Blobs([]), [[(x, 120, 80)] for x in places], detect_every=5)
    assert [bool(result.windows) for result in results] == [step % 5 == 0 for step in range(30)]
    found = [result.detections.above(0.5) for result in results]
    assert len({each.track_ids.item() for each in found}) == 1
    assert [centres(each)[0, 0] for each in found] == pytest.approx(places, abs=8)
