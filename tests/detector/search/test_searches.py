import numpy as np
import pytest

from detector.measure import Detector
from detector.options import SearchOptions
from detector.search.schedule import COMPREHENSIVE, REDUCED, Schedule
from tests.support.blobs import PROFILE, Blobs


def measure(blobs, seed=0, **options):
    detector = Detector(blobs, SearchOptions(min_height=48, **options), is_video=False)
    return detector.measure(blobs.frame(), np.random.default_rng(seed))


def scene(seed):
    rng = np.random.default_rng(seed)
    return [(x + rng.uniform(-15, 15), rng.uniform(70, 170), rng.uniform(50, 120)) for x in (55, 160, 265)]


def found_count(modes, objects):
    errors = [np.abs((modes.means - [x, y, np.log(size)]) / [size, size, 1]).max(axis=1) for x, y, size in objects]
    return sum((error < 0.12).sum() == 1 for error in errors)


@pytest.mark.parametrize("search", ["particles", "sliding"])
def test_an_empty_scene_has_no_modes(search):
    assert len(measure(Blobs([]), search=search).likelihood.scores) == 0


def test_sliding_scores_every_window_once_and_finds_every_object():
    blobs = Blobs(scene(0))
    result = measure(blobs, search="sliding")
    assert len(np.unique(np.concatenate(blobs.scored), axis=0)) == result.scored
    assert found_count(result.likelihood, blobs.objects) == len(result.likelihood.scores) == 3


@pytest.mark.parametrize("schedule", [COMPREHENSIVE, REDUCED, Schedule(exponent=1, adaptation=0.6)])
def test_particles_find_what_sliding_does_from_a_fiftieth_of_the_windows(schedule):
    profile, found = PROFILE.model_copy(update={"schedule": schedule}), 0
    budget = measure(Blobs([]), search="sliding").scored // 50
    for seed in range(20):
        blobs = Blobs(scene(seed), profile)
        result = measure(blobs, seed, budget=budget)
        assert len(np.unique(np.concatenate(blobs.scored), axis=0)) == result.scored <= budget
        found += found_count(result.likelihood, blobs.objects)
    assert found >= 57


def test_later_stages_gather_on_the_object():
    stages = measure(Blobs([(160, 120, 80)])).stages
    near = [(np.hypot(*(windows[:, :2] - [160, 120]).T) < 30).mean() for windows in stages]
    assert near[0] < 0.15
    assert min(near[1:]) > 0.8


def test_the_seed_decides_the_particles():
    first, again, other = (measure(Blobs(scene(0)), seed).stages[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": "grid"}, "particles or sliding"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 500, "search": "sliding"}, "particle search only"),
        ({"min_height": float("nan")}, "min height must be"),
        ({"adaptive": True, "search": "sliding"}, "particle search only"),
        ({"detect_every": 0}, "detect every"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_option_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        SearchOptions(**options)
