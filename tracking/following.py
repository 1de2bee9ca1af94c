"""The cheap measurement that moves a mode between looks: its particles' responses, and the fit of its patch."""

import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Ints, kernel
from detector.modes import kernel_covariances
from tracking.appearance import fit_patch
from tracking.belief import CREDIBLE, Belief, is_dormant, multiply

_FITS = 0.6  # the highest mismatch at which a patch counts as found
_GATE = 9.0  # the squared Mahalanobis distance within which a particle speaks for a mode
_PARTICLE_SPREAD = (0.1, 0.12, 0.25)  # the error of a mode's best particle: see `Spread`
_PATCH_DRIFT = 0.36  # the share of its variance that is left to a mode whose patch was found
_SAME_START = 0.06  # sizes, within which one try of a patch covers another
_VELOCITY_S = 0.35  # the time over which velocity is averaged
_CROWDED_VELOCITY_S = 1.5  # the same beside another, whose movement may be taken for its own
_SLOWING_S = 3.0


@kernel
def follow(
    belief: Belief, windows: Floats, scores: Floats, least: float, luma: tuple[Bytes, ...], now_s: float
) -> None:
    """Measure each predicted mode, in place, by the retained `windows` whose raw `scores` exceed `least`.

    The patch is tried where the mode's identity is expected, at its best particle, and at its mean. If it fits at
    none of them, the best particle alone is the measurement. A mode with neither stays as predicted.
    """
    expected = expected_means(belief, now_s)
    for i, best in enumerate(_best_particles(belief, expected, windows, scores, least)):
        mode = belief[i]
        if is_dormant(mode):
            continue
        starts = np.empty((3, 3))
        starts[:] = expected[i]
        if best >= 0:
            starts[1, :2] = windows[best, :2]
        starts[2] = mode.mean
        mode.mismatch, place = np.inf, mode.mean.copy()
        # After a miss, the patch would cling to whatever hides the object.
        for attempt, start in enumerate(starts[: 3 * (mode.seen_s >= mode.checked_s)]):
            is_new = not attempt or np.abs(start - starts[0]).max() > _SAME_START * np.exp(start[2])
            if is_new and mode.mismatch >= _FITS:
                place[0], place[1], mode.mismatch = fit_patch(mode.patch.copy(), luma, start, mode.log_aspect)
        if mode.mismatch < _FITS:
            mode.mean[:], mode.placed_s = place, now_s
            mode.covariance[:2, :2] *= _PATCH_DRIFT
        elif best >= 0 and mode.seen_s >= mode.checked_s:
            particle = windows[best : best + 1].astype(np.float64)
            covariance = kernel_covariances(particle, np.array(_PARTICLE_SPREAD))[0]
            multiply(mode.mean, mode.covariance, particle[0], covariance)
            mode.placed_s = now_s


@kernel
def _best_particles(belief: Belief, expected: Doubles, windows: Floats, scores: Floats, least: float) -> Ints:
    """For each mode, the window with the highest posterior among those nearest to where it is `expected`, or -1.

    A window that two credible modes could claim speaks for neither, or it would drag one onto the other.
    """
    chosen, highest = np.full(len(belief), -1), np.full(len(belief), -np.inf)
    reaches = 2 * np.exp(belief["mean"][:, 2])
    for j in np.flatnonzero(scores > least):
        x, y, log_size = windows[j, 0], windows[j, 1], windows[j, 2]
        owner, claims, nearest = -1, 0, _GATE
        for i, mode in enumerate(belief):
            if abs(x - mode.mean[0]) < reaches[i] and abs(y - mode.mean[1]) < reaches[i] and not is_dormant(mode):
                distance = _distance(expected[i], mode.covariance, x, y, log_size)
                claims += distance < _GATE and mode.peak >= CREDIBLE
                if distance < nearest:
                    owner, nearest = i, distance
        if owner >= 0 and claims < 2 and scores[j] - nearest / 2 > highest[owner]:
            chosen[owner], highest[owner] = j, scores[j] - nearest / 2
    return chosen


@kernel
def _distance(mean: Doubles, covariance: Doubles, x: float, y: float, log_size: float) -> float:
    """The squared Mahalanobis distance of a particle from a mode, whose axes are independent."""
    area = np.exp(2 * mean[2])
    across = (x - mean[0]) ** 2 / (covariance[0, 0] + area * _PARTICLE_SPREAD[0] ** 2)
    down = (y - mean[1]) ** 2 / (covariance[1, 1] + area * _PARTICLE_SPREAD[1] ** 2)
    return float(across + down + (log_size - mean[2]) ** 2 / (covariance[2, 2] + _PARTICLE_SPREAD[2] ** 2))


@kernel
def expected_means(belief: Belief, now_s: float) -> Doubles:
    """Where each identity would be if it had kept its velocity since it was last placed. It is no prediction."""
    means = np.empty((len(belief), 3))
    for i, mode in enumerate(belief):
        means[i] = mode.mean
        means[i, :2] += mode.velocity * min(now_s - mode.placed_s, _SLOWING_S)
    return means


@kernel
def learn_velocities(belief: Belief, clear: Doubles, elapsed_s: float, now_s: float) -> None:
    """Average in the latest step of each mode that was placed in this frame. The others slow down.

    `clear` is how unobstructed each mode is, from 0 to 1.
    """
    for i, mode in enumerate(belief):
        if mode.placed_s < now_s:
            mode.velocity[:] *= np.exp(-elapsed_s / _SLOWING_S)
            continue
        gap_s = now_s - mode.was_s
        if gap_s > 0:
            over_s = _CROWDED_VELOCITY_S + clear[i] * (_VELOCITY_S - _CROWDED_VELOCITY_S)
            share = max(1 - np.exp(-gap_s / over_s), 1 / (1 + mode.sightings))
            mode.velocity[:] += share * ((mode.mean[:2] - mode.was_at) / gap_s - mode.velocity)
        mode.was_at[:], mode.was_s = mode.mean[:2], now_s
        if mode.seen_s == now_s:
            mode.seen_at[:] = mode.mean[:2]
