"""Gaussian mixtures over windows, and their sequential kernel density approximation.

The approximation is that of Han, Comaniciu, Zhu and Davis (2008): one Gaussian for each mode, fitted to its curvature.
"""

from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Ints, kernel

_BATCH = 32  # kernels added to the running approximation at a time
_NEGLIGIBLE = 25.0  # squared Mahalanobis distance past which a component has no pull
_CONVERGED = 1e-4  # squared Mahalanobis length of a mean-shift step
_SAME_MODE = 0.1  # squared Mahalanobis distance between two points on one peak
_MAX_STEPS = 60


class Mixture(NamedTuple):
    weights: Doubles  # (n,), of any positive total
    means: Doubles  # (n, 3)
    covariances: Doubles  # (n, 3, 3)


def approximate(mixture: Mixture) -> tuple[Mixture, Ints]:
    """One Gaussian for each mode of `mixture`, and the mode that each component went to.

    Time is linear in the number of components. Put the heaviest first.
    """
    weights, means, covariances, owners = _sequential(*mixture)
    return Mixture(weights, means, covariances), owners


@kernel
def invert(matrix: Doubles, inverse: Doubles) -> float:
    """Write the inverse of a symmetric 3x3 `matrix`. Return its determinant, or 0 unless it is positive definite."""
    a, b, c, d, e, f = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 1], matrix[1, 2], matrix[2, 2]
    determinant: float = a * (d * f - e * e) + b * (c * e - b * f) + c * (b * e - c * d)
    inverse[0, 0] = (d * f - e * e) / determinant
    inverse[1, 1] = (a * f - c * c) / determinant
    inverse[2, 2] = (a * d - b * b) / determinant
    inverse[0, 1] = inverse[1, 0] = (c * e - b * f) / determinant
    inverse[0, 2] = inverse[2, 0] = (b * e - c * d) / determinant
    inverse[1, 2] = inverse[2, 1] = (b * c - a * e) / determinant
    return determinant if a > 0 and a * d > b * b and determinant > 0 else 0.0


@kernel
def _distance(point: Doubles, means: Doubles, j: int, precisions: Doubles, k: int) -> float:
    """The squared Mahalanobis distance from `point` to means[j], under precisions[k]."""
    x, y, z = point[0] - means[j, 0], point[1] - means[j, 1], point[2] - means[j, 2]
    square: float = precisions[k, 0, 0] * x * x + precisions[k, 1, 1] * y * y + precisions[k, 2, 2] * z * z
    cross: float = precisions[k, 0, 1] * x * y + precisions[k, 0, 2] * x * z + precisions[k, 1, 2] * y * z
    return square + 2 * cross


@kernel
def _shift(point: Doubles, peaks: Doubles, means: Doubles, precisions: Doubles, work: Doubles) -> float:
    """One step of precision-weighted mean shift, in place. Returns its squared Mahalanobis length."""
    precision, covariance, pull = work[0], work[1], work[2, 0]
    work[:] = 0.0
    total = 0.0
    for j in range(len(peaks)):
        distance = _distance(point, means, j, precisions, j)
        if distance < _NEGLIGIBLE:
            density = peaks[j] * np.exp(-distance / 2)
            total += density
            for a in range(3):
                for b in range(3):
                    precision[a, b] += density * precisions[j, a, b]
                    pull[a] += density * precisions[j, a, b] * (means[j, b] - point[b])
    if invert(precision, covariance) == 0:
        return 0.0
    length = 0.0
    for a in range(3):
        step = covariance[a, 0] * pull[0] + covariance[a, 1] * pull[1] + covariance[a, 2] * pull[2]
        point[a] += step
        length += step * pull[a] / total
    return length


@kernel
def _climb(peaks: Doubles, means: Doubles, precisions: Doubles) -> tuple[Doubles, Ints]:
    """The modes, and the one that each component reaches. A climb that meets a known mode ends there."""
    modes, owners, count = np.empty_like(means), np.full(len(peaks), -1), 0
    work = np.empty((3, 3, 3))
    for i in range(len(peaks)):
        point = means[i].copy()
        for _ in range(_MAX_STEPS):
            length = _shift(point, peaks, means, precisions, work)
            for mode in range(count):
                if _distance(point, modes, mode, precisions, i) < _SAME_MODE:
                    owners[i] = mode
            if owners[i] >= 0 or length < _CONVERGED:
                break
        if owners[i] < 0:
            modes[count], owners[i] = point, count
            count += 1
    return modes[:count], owners


@kernel
def _fit(mode: Doubles, members: Ints, weight: float, peaks: Doubles, means: Doubles, precisions: Doubles) -> Doubles:
    """The covariance of the Gaussian of this `weight` that has the members' curvature at `mode`; zero at a saddle."""
    curvature, inverse, slope = np.zeros((3, 3)), np.empty((3, 3)), np.empty(3)
    for j in members:
        density = peaks[j] * np.exp(-_distance(mode, means, j, precisions, j) / 2)
        slope[:] = 0.0
        for a in range(3):
            for b in range(3):
                slope[a] += precisions[j, a, b] * (means[j, b] - mode[b])
        # -Q = Σ_j κ_j N_j(x) (P_j - P_j d dᵀ P_j)
        for a in range(3):
            for b in range(3):
                curvature[a, b] += density * (precisions[j, a, b] - slope[a] * slope[b])
    determinant = invert(curvature, inverse)
    if determinant == 0:
        return np.zeros((3, 3))
    # K^(2/(d+2)) det(2πA)^(-1/(d+2)) A, with A = (-Q)^-1 and d = 3
    covariance: Doubles = weight**0.4 * ((2 * np.pi) ** 3 / determinant) ** -0.2 * inverse
    return covariance


@kernel
def _merge(weights: Doubles, means: Doubles, covariances: Doubles) -> tuple[Doubles, Doubles, Doubles, Ints]:
    precisions, peaks = np.empty_like(covariances), np.empty_like(weights)
    for j in range(len(weights)):
        peaks[j] = weights[j] / np.sqrt((2 * np.pi) ** 3 * invert(covariances[j], precisions[j]))
    modes, owners = _climb(peaks, means, precisions)
    totals, fitted = np.zeros(len(modes)), np.empty((len(modes), 3, 3))
    for mode in range(len(modes)):
        members = np.flatnonzero(owners == mode)
        totals[mode] = weights[members].sum()
        fitted[mode] = _fit(modes[mode], members, totals[mode], peaks, means, precisions)
        if fitted[mode, 0, 0] == 0:
            fitted[mode] = covariances[members[0]]
    return totals, modes, fitted, owners


@kernel
def _sequential(weights: Doubles, means: Doubles, covariances: Doubles) -> tuple[Doubles, Doubles, Doubles, Ints]:
    totals, modes, fitted = weights[:0].copy(), means[:0].copy(), covariances[:0].copy()
    owners = np.empty(len(weights), np.int64)
    for start in range(0, len(weights), _BATCH):
        stop, known = start + _BATCH, len(totals)
        totals, modes, fitted, went = _merge(
            np.concatenate((totals, weights[start:stop])),
            np.concatenate((modes, means[start:stop])),
            np.concatenate((fitted, covariances[start:stop])),
        )
        for i in range(min(stop, len(weights))):
            owners[i] = went[owners[i] if i < start else known + i - start]
    return totals, modes, fitted, owners
