import numpy as np
import pytest

from detector.frame import Frame
from detector.search.lattice import lattice_for
from detector.search.proposals import Uniform
from tests.support.blobs import PROFILE
from tracking.priors import Priors
from tracking.sweep import Sweep

LATTICE = lattice_for(320, 240, 48, PROFILE)
GRID = Uniform(LATTICE, PROFILE).draw(2000, np.random.default_rng(0))


def noise(seed):
    return Frame(np.random.default_rng(seed).integers(0, 256, (15, 20, 3), np.uint8).repeat(16, 0).repeat(16, 1))


def visits(frames, priors=None, longest_s=1.6, fps=10):
    """For each frame, which points of the grid it searches."""
    sweep = Sweep(LATTICE, PROFILE, priors or Priors(LATTICE), longest_s)
    index = {tuple(point): number for number, point in enumerate(GRID.tolist())}
    visited = np.zeros((len(frames), len(GRID)), bool)
    sweep.start(frames[0], 0.013)
    for step, frame in enumerate(frames):
        due = sweep.due(frame, 2000, step / fps + 0.013, np.random.default_rng(0))
        visited[step, [index[tuple(point)] for point in due.tolist()]] = True
    return visited


@pytest.mark.parametrize("is_moving", [False, True])
def test_every_window_is_searched_soon_at_a_bounded_cost(is_moving):
    visited = visits([noise(step * is_moving) for step in range(20)])
    assert visited.any(axis=0).all()
    assert visited.mean() < 0.4


@pytest.mark.parametrize("fps", [0.25, 5])
def test_a_still_scene_is_searched_ever_more_rarely_but_never_given_up(fps):
    visited = visits([noise(0)] * round(120 * fps), longest_s=20, fps=fps)
    counts = visited[round(58 * fps) :].sum(axis=0)
    assert counts.min() >= 2
    assert counts.max() <= 4


def test_a_zone_of_interest_is_searched_more_often():
    priors = Priors(LATTICE)
    priors.focus([np.array([[0, 0], [0.5, 0], [0.5, 1], [0, 1]])])
    rates = visits([noise(0)] * 49, priors).mean(axis=0)
    assert rates[GRID[:, 0] < 150].mean() > 1.6 * rates[GRID[:, 0] > 170].mean()


def test_movement_at_a_size_that_cannot_be_is_searched_less():
    priors, frames = Priors(LATTICE), [noise(step) for step in range(49)]
    for x, y in np.random.default_rng(0).uniform([0, 0], [320, 240], (200, 2)):
        priors.ground.learn(np.array([[x, y, np.log(170)]]), np.array([0.9]), 0.1)
    small = GRID[:, 2] < np.log(60)
    assert 0 < visits(frames, priors)[:, small].mean() < 0.7 * visits(frames)[:, small].mean()
