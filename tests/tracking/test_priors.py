import numpy as np
import pytest

from detector.frame import Frame
from detector.search.lattice import lattice_for
from detector.search.proposals import Uniform
from detector.search.retained import Retained
from tests.support.blobs import PROFILE, Blobs
from tracking.ground import Ground
from tracking.motion import Motion
from tracking.priors import Priors

LATTICE = lattice_for(320, 240, 48, PROFILE)
GRID = Uniform(LATTICE, PROFILE).draw(2000, np.random.default_rng(0))


def windows(*rows):
    return np.array([[x, y, np.log(size)] for x, y, size in rows], np.float32)


def noise(seed):
    return Frame(np.random.default_rng(seed).integers(0, 256, (15, 20, 3), np.uint8).repeat(16, 0).repeat(16, 1))


def visits(priors, frames):
    """For each frame, which points of the grid it searches."""
    index = {tuple(point): number for number, point in enumerate(GRID.tolist())}
    visited = np.zeros((len(frames), len(GRID)), bool)
    priors.start(frames[0], 0.013)
    for step, frame in enumerate(frames):
        due = priors.due(frame, 2000, step / 10 + 0.013, np.random.default_rng(0))
        visited[step, [index[tuple(point)] for point in due.tolist()]] = True
    return visited


def test_motion_is_where_someone_moved_and_a_change_of_light_is_none():
    motion, probes = Motion(48), windows((100, 120, 80), (250, 120, 80))
    motion.update(Blobs([(92, 120, 80), (250, 120, 80)]).frame())
    moved = Blobs([(100, 120, 80), (250, 120, 80)]).frame()
    motion.update(moved)
    assert (motion.share(probes) > 0.2).tolist() == [True, False]
    motion.update(Frame(moved.rgb - 30))
    assert motion.share(probes).tolist() == [0, 0]


def test_the_ground_learns_perspective_and_knows_nothing_at_first():
    ground, rng = Ground(320, 240), np.random.default_rng(0)
    probes = windows((160, 60, 50), (160, 190, 100), (160, 60, 130), (160, 190, 40))
    assert ground.fit(probes).tolist() == [0] * 4
    for x, y in rng.uniform([0, 50], [320, 200], (200, 2)):
        ground.learn(windows((x, y, 50 * 2 ** ((y - 60) / 130))).astype(float), np.array([0.9]), 0.1)
    assert ground.fit(probes) == pytest.approx([1, 1, -1, -1], abs=0.3)


@pytest.mark.parametrize("is_moving", [False, True])
def test_every_window_is_searched_soon_at_a_bounded_cost(is_moving):
    visited = visits(Priors(LATTICE, PROFILE), [noise(step * is_moving) for step in range(20)])
    assert visited.any(axis=0).all()
    assert visited.mean() < 0.4


def test_a_zone_of_interest_is_searched_more_often():
    priors = Priors(LATTICE, PROFILE)
    priors.focus([np.array([[0, 0], [0.5, 0], [0.5, 1], [0, 1]])])
    rates = visits(priors, [noise(0)] * 49).mean(axis=0)
    assert rates[GRID[:, 0] < 150].mean() > 1.8 * rates[GRID[:, 0] > 170].mean()


def test_every_retained_window_gets_a_look_in_the_end_and_the_known_get_none():
    priors = Priors(LATTICE, PROFILE.model_copy(update={"urgent": 9.0}))
    places = LATTICE.claim(
        windows(*((x, y, 50) for x in range(30, 300, 40) for y in (50, 120, 190))), LATTICE.unvisited()
    )
    retained, looked = Retained(places, np.linspace(3, 0, len(places), dtype=np.float32), 0, []), set()
    for second in range(120):
        (chosen,) = priors.newcomers(retained, np.array([[20.0, 25, 40, 75]]), float(second))
        priors.mark_examined(places[[chosen]], float(second))
        looked.add(chosen)
    assert looked == set(range(1, len(places)))
