import numpy as np
import pytest

from detector.classifiers.hog.model import PROFILE
from detector.search.lattice import COLUMNS, LOG_SIZE, ROWS, lattice_for
from detector.search.levels import visited_levels
from detector.search.proposals import Kernels, Uniform

LATTICE = lattice_for(1280, 960, 96.0, PROFILE)


def numbers(count, profile=PROFILE):
    log_sizes = visited_levels(LATTICE, profile, count)[:, LOG_SIZE]
    return np.rint((log_sizes - np.log(96)) / LATTICE.log_step).astype(int)


def test_an_empty_lattice_has_no_levels():
    assert len(visited_levels(lattice_for(1, 1, 96.0, PROFILE), PROFILE, 100)) == 0


def test_a_level_step_is_kept_whatever_the_count():
    profile = PROFILE.model_copy(update={"first_level": 1, "level_step": 20})
    assert numbers(10, profile).tolist() == numbers(10**6, profile).tolist() == [1, 21, 41]


def test_whole_levels_grow_with_the_count_until_all_are_visited():
    chosen = [numbers(share * LATTICE.count) for share in (0.1, 0.2, 0.5, 1)]
    assert (np.diff([len(each) for each in chosen]) > 0).all()
    assert chosen[0][0] == PROFILE.first_level
    assert chosen[-1].tolist() == list(range(len(LATTICE.levels)))


def test_cheap_levels_lie_closer_together():
    gaps = np.diff(numbers(0.1 * LATTICE.count))
    assert gaps[0] > 4 * gaps[-1]


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_the_uniform_proposal_takes_every_window_of_its_levels(share):
    count = int(share * LATTICE.count)
    windows = LATTICE.claim(Uniform(LATTICE, PROFILE).draw(count, np.random.default_rng(0)), LATTICE.unvisited())
    levels = LATTICE.levels[np.isin(LATTICE.levels[:, LOG_SIZE].astype(np.float32), windows[:, 2])]
    assert 0.8 * count < len(windows) == (levels[:, COLUMNS] * levels[:, ROWS]).sum() <= count


def test_a_small_count_is_spread_over_the_whole_frame():
    points = Uniform(LATTICE, PROFILE).draw(400, np.random.default_rng(0))
    assert np.histogram2d(points[:, 0], points[:, 1], 2, [[0, 1280], [0, 960]])[0].min() > 60


@pytest.mark.parametrize(("weight", "drawn"), [(0, 0), (0.01, 0), (1, 10), (100, 50)])
def test_kernels_can_leave_the_budget_unspent(weight, drawn):
    centres, weights = np.array([[50, 50, 4], [90, 50, 4]], np.float32), np.full(2, weight, np.float32)
    kernels = Kernels(centres, weights, np.full((1, 3), 0.1), draws_per_weight=5)
    assert len(kernels.draw(50, np.random.default_rng(0))) == drawn
