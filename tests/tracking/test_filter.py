import numpy as np
import pytest

from detector.frame import Frame
from detector.modes import Modes
from detector.options import SearchOptions
from tests.support.blobs import Blobs, JudgedBlobs, centres
from tracking.belief import MODE, predict, update
from tracking.pipeline import Footage, Pipeline


@pytest.fixture(params=[Blobs, JudgedBlobs], ids=["resolve all", "ration looks"])
def blobs(request):
    return request.param([])


def play(blobs, scenes, fps=10, **options):
    """The results for a list of object lists."""
    pipeline, results = Pipeline([blobs], SearchOptions(min_height=48, **options), Footage.VIDEO), []
    for index, blobs.objects in enumerate(scenes):
        results.append(pipeline.update(blobs.frame(), index / fps))
    return results


def reported(blobs, scenes, **options):
    return [result.detections.above(0.5) for result in play(blobs, scenes, **options)]


def one_mode(mean, covariance):
    belief = np.zeros(1, MODE)
    belief["mean"], belief["covariance"] = mean, covariance
    return belief


def test_prediction_keeps_the_mean_and_widens_with_time_and_size():
    def growth(size, elapsed_s):
        belief = one_mode([5, 6, np.log(size)], np.eye(3))
        predict(belief, elapsed_s)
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


def test_someone_standing_still_stays_detected_under_one_id(blobs):
    frames = reported(blobs, [[(160, 120, 80)]] * 60)
    assert [found.track_ids.tolist() for found in frames] == [[1]] * 60


@pytest.mark.parametrize("fps", [3, 10, 25])
def test_a_walker_is_followed_at_any_frame_rate(blobs, fps):
    path = [(40 + 60 * index / fps, 120, 80) for index in range(4 * fps)]
    frames = reported(blobs, [[place] for place in path], fps=fps)
    assert [found.track_ids.tolist() for found in frames] == [[1]] * len(path)
    np.testing.assert_allclose([centres(found)[0] for found in frames], np.array(path)[:, :2], atol=6)


@pytest.mark.parametrize("seed", range(3))
def test_people_enter_and_leave(blobs, seed):
    stays, visits = (80, 120, 90), (240, 100, 60)
    counts = [
        len(found) for found in reported(blobs, [[stays]] * 10 + [[stays, visits]] * 10 + [[stays]] * 10, seed=seed)
    ]
    assert counts[:10] == [1] * 10
    assert counts[13:20] == [2] * 7
    assert counts[24:] == [1] * 6


def test_someone_who_appears_without_motion_is_found_by_the_uniform_share(blobs):
    pipeline, frame = Pipeline([blobs], SearchOptions(min_height=48), Footage.VIDEO), blobs.frame()
    pipeline.update(frame, 0.0)
    blobs.objects = [(200, 150, 60)]
    assert len([pipeline.update(frame, index / 10) for index in range(1, 30)][-1].detections.above(0.5)) == 1


@pytest.mark.parametrize("hidden", [2, 8, 15])
def test_an_id_survives_an_occlusion(blobs, hidden):
    scenes = [[] if 15 <= index < 15 + hidden else [(30 + 6 * index, 120, 80)] for index in range(40)]
    frames = reported(blobs, scenes)
    assert len(frames[-1]) == 1
    assert {track_id for found in frames for track_id in found.track_ids} == {1}


def test_two_people_keep_their_ids_as_they_cross(blobs):
    frames = reported(blobs, [[(60 + 5 * index, 110, 80), (260 - 5 * index, 125, 90)] for index in range(40)])
    first, last = (found.track_ids[np.argsort(centres(found)[:, 0])].tolist() for found in (frames[0], frames[-1]))
    assert len(first) == 2
    assert last == first[::-1]


def test_a_settled_empty_scene_costs_a_small_part_of_a_search(blobs):
    results = play(blobs, [[]] * 20)
    assert max(result.windows for result in results[1:]) < results[0].windows / 4


def test_the_budget_caps_every_frame(blobs):
    crowd = [[(x + index, 120, 60) for x in range(30, 280, 35)] for index in range(10)]
    assert max(result.windows for result in play(blobs, crowd, budget=300)) <= 300


def test_jumps_in_time_and_size_lose_no_one(blobs):
    blobs.objects = [(160, 120, 80)]
    pipeline = Pipeline([blobs], SearchOptions(min_height=48), Footage.VIDEO)
    for width, time_s in [(320, 5), (320, 5), (320, -900), (320, 1e9), (401, 1e9), (401, float("nan")), (401, 0)]:
        (centre,) = centres(pipeline.update(blobs.frame(width), time_s).detections.above(0.5))
        assert centre == pytest.approx([160, 120], abs=5)


def test_a_mode_that_nothing_measures_stays_where_it_was(blobs):
    """Its velocity moves no prediction."""
    results = play(blobs, [[(60 + 6 * index, 120, 80)] for index in range(20)] + [[]] * 2)
    last, *hidden = (result.posterior.means[0, 0] for result in results[19:])
    assert hidden == pytest.approx([last, last], abs=1e-9)


def test_particles_are_drawn_around_the_prediction_in_every_frame(blobs):
    for result in play(blobs, [[(160, 120, 80)]] * 12)[1:]:
        assert (np.abs(result.stages[0][:, :2] - (160, 120)).max(axis=1) < 20).sum() >= 10


@pytest.mark.parametrize("has_texture", [True, False], ids=["by its patch", "by its particles alone"])
def test_cheap_responses_move_a_mode_between_looks(has_texture, monkeypatch):
    blobs, path = JudgedBlobs([]), [(60 + 5 * index, 120, 80) for index in range(30)]
    if not has_texture:
        noise = np.random.default_rng(0)
        blobs.frame = lambda: Frame(noise.integers(0, 256, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1))
    monkeypatch.setattr("tracking.policies._due", lambda *_: (np.empty((0, 3), np.float32), np.empty(0, int)))
    frames = reported(blobs, [[place] for place in path])
    assert sum(len(windows) > 0 for windows in blobs.looks) == 1
    np.testing.assert_allclose([centres(found)[0] for found in frames], np.array(path)[:, :2], atol=7)


def test_a_place_found_empty_has_no_second_look_until_it_changes():
    blobs = JudgedBlobs([], decoys=[(100, 120, 80)])
    play(blobs, [[]] * 140)
    assert len(blobs.looks[0]) and not any(map(len, blobs.looks[1:]))
    assert len(reported(blobs, [[]] * 30 + [[(100, 120, 80)]] * 7)[-1]) == 1


@pytest.mark.parametrize(("score", "step", "is_reported"), [(0.6, 0, False), (0.6, 4, True), (0.9, 0, True)])
def test_what_has_never_moved_needs_better_evidence(score, step, is_reported):
    frames = reported(JudgedBlobs([], score=score), [[(60 + step * index, 120, 80)] for index in range(40)])
    assert [len(found) for found in frames[10:]] == [is_reported] * 30


def test_someone_who_walked_in_and_stopped_stays_reported():
    scenes = [[(60 + 4 * min(index, 20), 120, 80)] for index in range(300)]
    assert all(len(found) == 1 for found in reported(JudgedBlobs([], score=0.6), scenes, fps=2)[15:])


def test_a_post_does_not_inherit_the_evidence_of_someone_who_vanished_behind_it():
    class Yard(JudgedBlobs):
        def resolve(self, windows, scores, effort):
            found = super().resolve(windows, scores, effort)
            is_post = np.isclose(found.boxes_xyxy[:, 3] - found.boxes_xyxy[:, 1], 76)
            return found._replace(scores=np.where(is_post, 0.4, found.scores))

    post = (200, 120, 76)
    scenes = [[post]] * 20 + [[post, (60 + 7 * index, 120, 80)] for index in range(21)] + [[post]] * 150
    counts = [len(found) for found in reported(Yard([]), scenes)]
    assert counts[28:41] == [1] * 13
    assert not any(counts[70:])


def test_a_model_of_slow_things_searches_only_once_in_its_interval(blobs):
    blobs.profile = blobs.profile.model_copy(update={"interval_s": 0.5})
    results = play(blobs, [[(60 + 2 * index, 120, 80)] for index in range(31)])
    assert [result.windows > 0 for result in results] == [index % 5 == 0 for index in range(31)]
    assert [result.detections.above(0.5).track_ids.tolist() for result in results] == [[1]] * 31
    assert centres(results[-1].detections)[0] == pytest.approx([120, 120], abs=5)
