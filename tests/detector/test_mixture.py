import numpy as np
import pytest

from detector.mixture import Mixture, approximate
from detector.modes import find_modes
from detector.seam import Resolution
from tests.support.blobs import PROFILE


def random_covariance(rng):
    root = rng.normal(size=(3, 3))
    return root @ root.T + 0.5 * np.eye(3)


def density(mixture, point):
    errors = point - mixture.means
    distances = np.einsum("ni,nij,nj->n", errors, np.linalg.inv(mixture.covariances), errors)
    return (mixture.weights * np.exp(-distances / 2) / np.sqrt(np.linalg.det(2 * np.pi * mixture.covariances))).sum()


def hessian(mixture, point, step=1e-3):
    def at(a, b):
        return density(mixture, point + step * (a + b))

    axes = np.eye(3)
    return np.array([[at(a, b) - at(a, -b) - at(-a, b) + at(-a, -b) for a in axes] for b in axes]) / (4 * step**2)


def test_an_empty_mixture_has_no_modes():
    modes, owners = approximate(Mixture(np.empty(0), np.empty((0, 3)), np.empty((0, 3, 3))))
    assert len(modes.weights) == len(owners) == 0


@pytest.mark.parametrize("seed", range(10))
def test_one_gaussian_comes_back_unchanged(seed):
    rng = np.random.default_rng(seed)
    one = Mixture(rng.uniform(0.1, 9, 1), rng.normal(0, 99, (1, 3)), random_covariance(rng)[None])
    for found, given in zip(approximate(one)[0], one, strict=True):
        np.testing.assert_allclose(found, given, rtol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_a_mode_is_a_peak_with_the_curvature_of_the_density(seed):
    rng = np.random.default_rng(seed)
    covariances = np.array([random_covariance(rng) + np.eye(3) for _ in range(6)])
    mixture = Mixture(rng.uniform(0.5, 2, 6), rng.normal(0, 0.4, (6, 3)), covariances)
    modes, _ = approximate(mixture)
    (peak,) = modes.means
    assert all(density(mixture, peak) > density(mixture, peak + step) for step in 0.1 * np.r_[np.eye(3), -np.eye(3)])
    np.testing.assert_allclose(hessian(modes, peak), hessian(mixture, peak), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_many_kernels_keep_their_weight_and_their_cluster(seed):
    rng = np.random.default_rng(seed)
    places = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 3], [40, 40, 0]])
    cluster = rng.integers(0, 4, 500)
    mixture = Mixture(
        rng.uniform(0.5, 2, 500), places[cluster] + rng.normal(0, 0.4, (500, 3)), np.tile(np.eye(3), (500, 1, 1))
    )
    modes, owners = approximate(mixture)
    assert len(modes.weights) == 4
    np.testing.assert_allclose(modes.means[owners], places[cluster], atol=0.25)
    np.testing.assert_allclose(modes.weights, np.bincount(owners, mixture.weights))


def test_a_mode_has_its_best_score_and_its_own_aspect_and_hides_its_parts():
    standing, lying, legs = [100, 50, 140, 150], [200, 200, 300, 240], [110, 100, 130, 150]
    boxes = np.array([standing, np.add(standing, 1), lying, legs], float)
    modes = find_modes(Resolution(boxes, np.array([0.6, 0.9, 0.7, 0.8]), np.ones(4, bool)), PROFILE)
    assert modes.scores.tolist() == [0.9, 0.7]
    np.testing.assert_allclose(modes.boxes(), [standing, lying], atol=1)
