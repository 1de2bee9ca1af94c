import numpy as np
import pytest

from detector.search.lattice import lattice_for
from detector.search.proposals import Blend, Kernels, Points, Uniform
from tests.support.blobs import PROFILE

LATTICE = lattice_for(320, 240, 48, PROFILE)


def every_window(lattice):
    return np.concatenate([lattice.windows(level, 0, 10**6) for level in range(len(lattice.levels))])


def test_windows_are_numbered_in_sliding_order():
    assert LATTICE.numbers(every_window(LATTICE)).tolist() == list(range(LATTICE.count))


def test_any_point_is_claimed_as_a_lattice_window_and_only_once():
    points = np.random.default_rng(0).normal([160, 120, 4.5], [300, 300, 2], (5000, 3)).astype(np.float32)
    unvisited = LATTICE.unvisited()
    windows = LATTICE.claim(points, unvisited)
    numbers = LATTICE.numbers(windows)
    assert len(set(numbers)) == len(windows) == (~unvisited).sum() > 1000
    np.testing.assert_array_equal(windows, every_window(LATTICE)[numbers])
    assert len(LATTICE.claim(points, unvisited)) == 0


def test_filling_reaches_near_windows_only():
    entries, windows = np.zeros(LATTICE.count), every_window(LATTICE)
    LATTICE.fill_around(np.array([[160, 120, np.log(100)]], np.float32), 0.2, entries, 7.0)
    distances = np.abs((windows - [160, 120, np.log(100)]) / [100, 100, 1]).max(axis=1)
    assert (entries[distances < 0.19] == 7).all()
    assert (entries[distances > 0.24] == 0).all()


def test_a_frame_smaller_than_any_object_has_no_windows():
    assert lattice_for(1, 1, 48, PROFILE).count == 0


def test_too_many_windows_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match="raise the min height"):
        lattice_for(8000, 6000, 12, PROFILE)


@pytest.mark.parametrize("seed", range(5))
def test_the_uniform_proposal_leaves_no_hole_and_thins_with_size(seed):
    points = Uniform(LATTICE, PROFILE).draw(3000, np.random.default_rng(seed))
    assert 2800 < len(points) <= 3000
    sizes, counts = np.unique(points[:, 2], return_counts=True)
    assert counts[0] / counts[3] > np.exp(2 * (sizes[3] - sizes[0]))
    for window in np.random.default_rng(0).uniform([60, 70, np.log(56)], [260, 170, np.log(110)], (200, 3)):
        assert np.abs((points - window) / [np.exp(window[2]), np.exp(window[2]), 1]).max(axis=1).min() < 0.15


def test_kernels_are_drawn_by_weight_with_their_spread():
    centres = np.array([[0, 0, np.log(100)], [5000, 0, np.log(10)], [9000, 0, 1]], np.float32)
    kernels = Kernels(centres, np.array([3, 1, 0], np.float32), np.array([[0.1, 0.2, 0.3]]))
    points = kernels.draw(4000, np.random.default_rng(0))
    first, second = points[points[:, 0] < 2500], points[points[:, 0] > 2500]
    assert (len(first), len(second)) == pytest.approx((3000, 1000), abs=1)
    assert first.std(axis=0) == pytest.approx([10, 20, 0.3], rel=0.05)
    assert second.std(axis=0) == pytest.approx([1, 2, 0.3], rel=0.05)


def test_kernels_without_weight_give_nothing():
    kernels = Kernels(np.zeros((2, 3), np.float32), np.zeros(2, np.float32), np.ones((1, 3)))
    assert len(kernels.draw(100, np.random.default_rng(0))) == 0


def test_a_blend_shares_out_its_draws():
    zeros, ones = Points(np.zeros((500, 3), np.float32)), Points(np.ones((500, 3), np.float32))
    assert Blend([(0.25, zeros), (0.75, ones)]).draw(100, np.random.default_rng(0))[:, 0].sum() == 75
