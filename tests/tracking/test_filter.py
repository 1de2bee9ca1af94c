import numpy as np
import pytest

from detector.frame import Frame
from detector.modes import Modes
from detector.options import SearchOptions
from tests.support.blobs import Blobs, centres
from tracking.belief import MODE, predict, update
from tracking.pipeline import Mode, Pipeline


def play(scenes, fps=10, **options):
    """The results for a list of object lists."""
    blobs = Blobs([])
    pipeline, results = Pipeline([blobs], SearchOptions(min_height=48, **options), Mode.VIDEO), []
    for index, blobs.objects in enumerate(scenes):
        results.append(pipeline.update(blobs.frame(), index / fps))
    return results


def reported(scenes, **options):
    return [result.detections.above(0.5) for result in play(scenes, **options)]


def one_mode(mean, covariance):
    belief = np.zeros(1, MODE)
    belief["mean"], belief["covariance"] = mean, covariance
    return belief


def test_prediction_keeps_the_mean_and_widens_with_time_and_size():
    def growth(size, elapsed_s):
        belief = one_mode([5, 6, np.log(size)], np.eye(3))
        predict(belief, elapsed_s, np.zeros(1, bool))
        assert belief["mean"][0] == pytest.approx([5, 6, np.log(size)])
        return np.diag(belief["covariance"][0]) - 1

    assert growth(50, 0.4) / growth(50, 0.1) == pytest.approx([4, 4, 4])
    assert growth(100, 0.1) / growth(50, 0.1) == pytest.approx([4, 4, 1])


@pytest.mark.parametrize("seed", range(5))
def test_the_update_is_the_product_of_the_gaussians(seed):
    rng = np.random.default_rng(seed)
    (a, b), (root_a, root_b) = rng.normal([50, 50, 4], 1, (2, 3)), rng.normal(size=(2, 3, 3))
    prior, noise = root_a @ root_a.T + np.eye(3), root_b @ root_b.T + np.eye(3)
    likelihood = Modes(b[None], 0.8 * noise[None], np.zeros(1), np.array([0.8]))
    frame = Frame(np.zeros((100, 100, 3), np.uint8))
    (mode,) = update(one_mode(a, prior), likelihood, np.array([0]), np.ones(1), np.ones(1, bool), frame, 1.0)
    gain = prior @ np.linalg.inv(prior + noise)
    np.testing.assert_allclose(mode["mean"], a + gain @ (b - a))
    np.testing.assert_allclose(mode["covariance"], prior - gain @ prior, atol=1e-9)


def test_someone_standing_still_stays_detected_under_one_id():
    frames = reported([[(160, 120, 80)]] * 60)
    assert [found.track_ids.tolist() for found in frames] == [[1]] * 60


@pytest.mark.parametrize("fps", [3, 10, 25])
def test_a_walker_is_followed_at_any_frame_rate(fps):
    path = [(40 + 60 * index / fps, 120, 80) for index in range(4 * fps)]
    frames = reported([[place] for place in path], fps=fps)
    assert [found.track_ids.tolist() for found in frames] == [[1]] * len(path)
    np.testing.assert_allclose([centres(found)[0] for found in frames], np.array(path)[:, :2], atol=6)


@pytest.mark.parametrize("seed", range(3))
def test_people_enter_and_leave(seed):
    stays, visits = (80, 120, 90), (240, 100, 60)
    counts = [len(found) for found in reported([[stays]] * 10 + [[stays, visits]] * 10 + [[stays]] * 10, seed=seed)]
    assert counts[:10] == [1] * 10
    assert counts[13:20] == [2] * 7
    assert counts[23:] == [1] * 7


def test_someone_who_appears_without_motion_is_found_by_the_uniform_share():
    blobs = Blobs([])
    pipeline, frame = Pipeline([blobs], SearchOptions(min_height=48), Mode.VIDEO), blobs.frame()
    pipeline.update(frame, 0.0)
    blobs.objects = [(200, 150, 60)]
    assert len([pipeline.update(frame, index / 10) for index in range(1, 30)][-1].detections.above(0.5)) == 1


@pytest.mark.parametrize("hidden", [2, 8, 15])
def test_an_id_survives_an_occlusion(hidden):
    scenes = [[] if 15 <= index < 15 + hidden else [(30 + 6 * index, 120, 80)] for index in range(40)]
    frames = reported(scenes)
    assert len(frames[-1]) == 1
    assert {track_id for found in frames for track_id in found.track_ids} == {1}


def test_two_people_keep_their_ids_as_they_cross():
    frames = reported([[(60 + 5 * index, 110, 80), (260 - 5 * index, 125, 90)] for index in range(40)])
    first, last = (found.track_ids[np.argsort(centres(found)[:, 0])].tolist() for found in (frames[0], frames[-1]))
    assert len(first) == 2
    assert last == first[::-1]


def test_a_settled_empty_scene_costs_a_small_part_of_a_search():
    results = play([[]] * 20)
    assert max(result.windows for result in results[1:]) < results[0].windows / 4


def test_the_budget_caps_every_frame():
    crowd = [[(x + index, 120, 60) for x in range(30, 280, 35)] for index in range(10)]
    assert max(result.windows for result in play(crowd, budget=300)) <= 300


def test_jumps_in_time_and_size_lose_no_one():
    blobs = Blobs([(160, 120, 80)])
    pipeline = Pipeline([blobs], SearchOptions(min_height=48), Mode.VIDEO)
    for width, time_s in [(320, 5), (320, 5), (320, -900), (320, 1e9), (401, 1e9), (401, float("nan")), (401, 0)]:
        (centre,) = centres(pipeline.update(blobs.frame(width), time_s).detections.above(0.5))
        assert centre == pytest.approx([160, 120], abs=5)
