"""LogitBoost on Riemannian manifolds (Tuzel, Porikli and Meer, 2008).

A weak learner maps one region's covariances to the tangent space at the positives' weighted mean, and regresses the
working response on them by weighted least squares. Learners come in blocks. A block chooses its regions from a fresh
random pool on a draw of the samples, and is then fitted to all of them.
"""

from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Ints, Mask
from detector.classifiers.covariance.cascade import Learners, layer_ends
from detector.classifiers.covariance.integrals import REACH
from detector.classifiers.covariance.manifold import ENTRY_COUNT, exponential, pack, unpack
from detector.classifiers.lanes import LANES
from detector.seam import sigmoid
from detector.training.covariance.samples import Samples, tangents
from detector.training.progress import progress

_SHORTEST_SIDE = 0.125  # of a region, in sizes: two cells of the smallest object
_DRAWN = 8000  # samples that choose a block's regions
_MEAN_DRAWN, _MEAN_STEPS = 512, 2
_SHRINKAGE = 0.5
_RIDGE = 0.04  # as a share of the samples' total weight


class _Learner(NamedTuple):
    region: Floats
    mean: Doubles
    coefficients: Floats  # of the tangent vector, then the bias


class _Fit(NamedTuple):
    """The samples, and how the learners so far do on them."""

    samples: Samples
    is_positive: Mask
    importance: Doubles
    logits: Doubles

    def errors(self) -> tuple[Floats, Floats]:
        """w z and w of LogitBoost, where z = (y - p) / (p (1 - p)) and w = p (1 - p)."""
        p = sigmoid(self.logits)
        residuals, weights = self.importance * (self.is_positive - p), self.importance * (p * (1 - p) + 1e-6)
        return (residuals / weights.sum()).astype(np.float32), (weights / weights.sum()).astype(np.float32)

    def drawn(self, rng: np.random.Generator) -> "_Fit":
        """The worst fitted samples are the likeliest, and count for less in proportion."""
        errors = np.abs(self.errors()[0]) + 1e-12
        chances = np.minimum(errors / errors.sum() * _DRAWN, 1)
        chosen = np.flatnonzero(rng.random(len(chances)) < chances)
        importance = self.importance[chosen] / chances[chosen]
        return _Fit(self.samples.take(chosen), self.is_positive[chosen], importance, self.logits[chosen])


def boost(positives: Samples, negatives: Samples, count: int, pool: int, rng: np.random.Generator) -> Learners:
    """`count` learners whose sum is the log-odds of a positive, were both kinds equally common. They reject nothing."""
    is_positive = np.repeat([True, False], [len(positives.tops), len(negatives.tops)])
    importance = np.where(is_positive, 1 / len(positives.tops), 1 / len(negatives.tops))
    fit = _Fit(Samples.join([positives, negatives]), is_positive, importance, np.zeros(len(importance)))
    learners: list[_Learner] = []
    # Every window pays for the first learners, so they get pools of their own.
    for size in progress([1, 1, 2, 4, 8] + [LANES] * (count // LANES - 1), "boosting"):
        chosen = _add_learners(fit.drawn(rng), _random_regions(pool, rng), size, rng)
        learners += _add_learners(fit, np.array([each.region for each in chosen]), size, rng)
    regions, means, coefficients = (np.array(field) for field in zip(*learners, strict=True))
    floors = np.full(len(layer_ends(count)), np.finfo(np.float32).min)
    return Learners(regions, pack(means).astype(np.float32), coefficients[:, :-1], coefficients[:, -1], floors)


def running_sums(learners: Learners, samples: Samples) -> Floats:
    """(layers, n): the score of each of `samples` after each layer."""
    parts = zip(samples.descriptors(learners.regions), unpack(learners.means), learners.weights, strict=True)
    votes = np.array([weights @ tangents(descriptors, mean) for descriptors, mean, weights in parts])
    return np.cumsum(votes + learners.biases[:, None], axis=0, dtype=np.float32)[layer_ends(len(votes))]


def karcher_mean(descriptors: Floats) -> Doubles:
    """The covariance (8, 8) at which the tangent vectors of `descriptors` (36, n) add up to nothing, or nearly."""
    mean = unpack(descriptors.mean(axis=1))
    for _ in range(_MEAN_STEPS):
        mean = exponential(mean[None], tangents(descriptors, mean).mean(axis=1, dtype=float)[None])[0]
    return mean


def _random_regions(count: int, rng: np.random.Generator) -> Floats:
    whole = 2 * np.array(REACH)
    sides = _SHORTEST_SIDE * (whole / _SHORTEST_SIDE) ** rng.random((count, 2))
    corners = rng.random((count, 2)) * (whole - sides) - REACH
    return np.hstack([corners, corners + sides]).astype(np.float32)


def _add_learners(fit: _Fit, regions: Floats, count: int, rng: np.random.Generator) -> list[_Learner]:
    """The best `count` of `regions`, greedily. It adds their votes to `fit.logits`."""
    weights = fit.errors()[1]
    means, vectors = _tangent_spaces(fit.samples.descriptors(regions), _by_weight(weights * fit.is_positive, rng))
    # Ranking by the normal matrices of the block's start spares working them all out again for each learner.
    inverses = np.linalg.inv([_normal_matrix(each, weights) for each in vectors])
    learners, is_free = [], np.ones(len(regions), np.bool_)
    for _ in range(count):
        residuals, weights = fit.errors()
        gradients = np.column_stack([vectors @ residuals, np.full(len(regions), residuals.sum())])
        best = int(np.argmax(np.einsum("ki,kij,kj->k", gradients, inverses, gradients) * is_free))
        step = np.linalg.solve(_normal_matrix(vectors[best], weights), gradients[best])
        coefficients = (_SHRINKAGE * step).astype(np.float32)
        fit.logits[:] += coefficients[:-1] @ vectors[best] + coefficients[-1]
        is_free[best] = False
        learners.append(_Learner(regions[best], means[best], coefficients))
    return learners


def _by_weight(weights: Floats, rng: np.random.Generator) -> Ints:
    return np.sort(rng.choice(len(weights), _MEAN_DRAWN, p=weights / weights.sum(dtype=float)))


def _tangent_spaces(descriptors: Floats, positives: Ints) -> tuple[list[Doubles], Floats]:
    """Each region's mean over `positives`, and its tangent vectors there, which overwrite `descriptors`."""
    means = [karcher_mean(each.take(positives, axis=1)) for each in descriptors]
    for each, mean in zip(descriptors, means, strict=True):
        each[:] = tangents(each, mean)
    return means, descriptors


def _normal_matrix(vectors: Floats, weights: Floats) -> Doubles:
    """(37, 37): that of weighted least squares on `vectors` (36, n) and a constant, which the ridge leaves free."""
    roots = np.sqrt(weights)
    design = np.vstack([vectors * roots, roots])
    matrix: Doubles = design @ design.T + np.diag([_RIDGE] * ENTRY_COUNT + [0])
    return matrix
