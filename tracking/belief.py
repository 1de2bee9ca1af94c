"""The filter's density: one Gaussian an object, with the evidence that it is there (Gualdi et al., section 3.3)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Doubles, Ints, Mask, kernel
from detector.boxes import overlap, to_boxes
from detector.frame import Frame
from detector.mixture import invert
from detector.modes import Modes

PATCH_SHAPE = (20, 8)
COLOUR_COUNT = 12

MODE = np.dtype(
    [
        ("mean", "f8", 3),
        ("covariance", "f8", (3, 3)),
        ("log_aspect", "f8"),
        ("evidence", "f8"),  # the log odds that the object is there
        ("peak", "f8"),  # the highest that its evidence has been, less any cost for being still
        ("liveliness", "f8"),  # from 0 to 1: how much its pixels have lately changed
        ("stood_at", "f8", 2),  # a place that it has stayed near
        ("stood_s", "f8"),  # since when
        ("has_travelled", "?"),
        ("prior", "f8"),  # the part of its evidence that comes from those, and from its size: see `tracking.clutter`
        ("sightings", "i8"),
        ("seen_s", "f8"),  # when a measurement last agreed with it
        ("checked_s", "f8"),  # when the classifier last looked, whatever it found
        ("patch", "f4", PATCH_SHAPE),  # its luma when last seen: see `tracking.appearance`
        ("mismatch", "f8"),  # how badly that patch fits this frame
        ("colours", "f4", COLOUR_COUNT),
        ("track_id", "i8"),  # 0 until `tracking.identities` gives one
        ("seen_at", "f8", 2),
        ("was_at", "f8", 2),  # where a measurement last put it, before this frame
        ("was_s", "f8"),  # and when
        ("placed_s", "f8"),  # the same time, including this frame
        ("velocity", "f8", 2),  # pixels a second
    ],
    align=True,
)
Belief = NDArray[Any]
"""An array of MODE. Kernels read its fields as attributes."""

# Standard deviations after one second: x and y in sizes, then log size.
_MOTION_NOISE = (0.35, 0.16, 0.14)
# Successive looks at one object are far from independent, so evidence is averaged rather than summed.
_LOOK_GAIN = 0.5
_STILL_LOOKS = 5  # how many are averaged for what does not move, so that no lucky look reports it
# Someone once seen clearly is still a person when they crouch or fall, and look less like one.
_PROVEN = 0.4
_PROVEN_BONUS = 1.0
_PROVEN_TRUST = 0.4  # the share of a poor look that is then forgiven
_GLIMPSE = 0.7  # a sighting this much weaker, of a mode that was not looked for, is from the rim of another look
_MISS = -6.0
_HIDDEN_GAIN = 0.3  # of a miss, for a mode that is behind another
_BIRTH_COST = 0.6
_LEAST_BIRTH = 0.08
_DEATH = -3.7
# A mode below WEAK that never reached CREDIBLE earns no look of its own. It lasts while its place does not change, and
# otherwise soon dies unless a look finds it anyway.
WEAK = -1.7
CREDIBLE = -0.6
_WEAK_LIFE_S = 0.8
_QUIET = 0.25  # of liveliness
# Two modes are on one person if they overlap this much, or one lies inside the other at much the same width,
_DOUBLE_IOU = 0.65
_PART_COVER = 0.8
_PART_WIDTH = 0.5
# unless they pass each other at this many sizes a second.
_PASSING = 0.2
_WHOLE_ALLOWANCE = 0.7  # the whole wins over its part even with this much less evidence


def as_modes(belief: Belief) -> Modes:
    return Modes(*_unpack(belief))


@kernel
def _unpack(belief: Belief) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    count = len(belief)
    means, covariances = np.empty((count, 3)), np.empty((count, 3, 3))
    log_aspects, scores = np.empty(count), np.empty(count)
    for i, mode in enumerate(belief):
        means[i], covariances[i], log_aspects[i] = mode.mean, mode.covariance, mode.log_aspect
        scores[i] = 1 / (1 + np.exp(-mode.evidence))
    return means, covariances, log_aspects, scores


@kernel
def is_dormant(mode: Any) -> bool:
    """Whether a mode is doubtful, was there at its last look, and has seen no change since. It then costs nothing."""
    return bool(mode.evidence < WEAK and mode.liveliness < _QUIET and mode.seen_s >= mode.checked_s)


@kernel
def has_moved(mode: Any) -> float:
    """From 0 to 1. One that has travelled counts as moving for good."""
    return float(max(mode.liveliness, np.float64(mode.has_travelled)))


@kernel
def awake(belief: Belief) -> Mask:
    """Which modes are not dormant."""
    is_awake = np.empty(len(belief), np.bool_)
    for i, mode in enumerate(belief):
        is_awake[i] = not is_dormant(mode)
    return is_awake


@kernel
def predict(belief: Belief, elapsed_s: float) -> None:
    """Equation 4 under zero-order motion, in place: each Gaussian keeps its mean and widens."""
    for mode in belief:
        size, moving_s = np.exp(mode.mean[2]), 0.0 if is_dormant(mode) else elapsed_s
        for axis in range(3):
            mode.covariance[axis, axis] += (_MOTION_NOISE[axis] * (size if axis < 2 else 1)) ** 2 * moving_s


def update(
    belief: Belief, likelihood: Modes, partners: Ints, missed: Doubles, may_be_new: Mask, frame: Frame, now_s: float
) -> Belief:
    """Equation 5, with the miss and birth terms that it lacks. Best mode first.

    `partners` gives each mode's component of `likelihood`, or -1. For a mode without one, `missed` is how far it
    should have been seen: 1 in plain view, 0 behind another, and negative if nothing looked.
    """
    born = np.zeros(len(likelihood.scores), MODE)
    return _update(belief, *likelihood, partners, missed, may_be_new, frame.width, frame.height, now_s, born)


@kernel
def _update(
    belief: Belief,
    means: Doubles,
    covariances: Doubles,
    log_aspects: Doubles,
    scores: Doubles,
    partners: Ints,
    missed: Doubles,
    may_be_new: Mask,
    width: int,
    height: int,
    now_s: float,
    born: Belief,
) -> Belief:
    log_odds, explained = np.log(scores / (1 - scores)), np.zeros(len(scores), np.bool_)
    for i, mode in enumerate(belief):
        j = partners[i]
        if j >= 0 and missed[i] < 0 and log_odds[j] + mode.prior < mode.evidence - _GLIMPSE:
            explained[j] = True
        elif j >= 0:
            # A doubtful measurement is also a vague one.
            multiply(mode.mean, mode.covariance, means[j], covariances[j] / scores[j])
            mode.log_aspect += 0.7 * scores[j] * (log_aspects[j] - mode.log_aspect)
            moved = has_moved(mode)
            proven = moved * min(max(mode.peak - _PROVEN, 0.0), 1.0)
            surprise = log_odds[j] + mode.prior + _PROVEN_BONUS * proven - mode.evidence
            gain = max(moved * _LOOK_GAIN, 1 / (1 + min(mode.sightings, _STILL_LOOKS)))
            mode.evidence += gain * surprise * (1 - _PROVEN_TRUST * proven * (surprise < 0))
            looks = mode.evidence - min(mode.prior, 0.0)
            # Clutter that suddenly convinces is someone who has stepped there, and may be a person already known.
            mode.sightings = 1 + mode.sightings * (not mode.peak < CREDIBLE <= looks)
            mode.peak = max(mode.peak, looks)
            mode.seen_s = mode.checked_s = mode.placed_s = now_s
            explained[j] = True
        elif missed[i] >= 0:
            gain = _LOOK_GAIN * (_HIDDEN_GAIN + (1 - _HIDDEN_GAIN) * missed[i])
            mode.evidence += gain * (_MISS - mode.evidence)
            mode.checked_s = now_s
        is_stale = mode.peak < CREDIBLE and now_s - mode.seen_s > _WEAK_LIFE_S and mode.evidence < WEAK
        if (is_stale and not is_dormant(mode)) or not (0 < mode.mean[0] < width and 0 < mode.mean[1] < height):
            mode.evidence = -np.inf
    for j, mode in enumerate(born):
        is_new = may_be_new[j] and not explained[j] and scores[j] >= _LEAST_BIRTH
        mode.mean[:], mode.covariance[:], mode.log_aspect = means[j], covariances[j], log_aspects[j]
        mode.evidence = mode.peak = log_odds[j] - _BIRTH_COST if is_new else -np.inf
        mode.sightings, mode.seen_s, mode.checked_s = 1, now_s, now_s
        mode.was_at[:] = mode.stood_at[:] = means[j, :2]
        mode.was_s = mode.placed_s = mode.stood_s = now_s
    everyone = np.concatenate((belief, born))
    evidence = everyone["evidence"]
    return _without_doubles(everyone[np.argsort(-evidence)[: (evidence > _DEATH).sum()]])


@kernel
def _without_doubles(belief: Belief) -> Belief:
    """A second mode on one person, or on their upper half, would confirm itself at every look."""
    means, _, log_aspects, _ = _unpack(belief)
    boxes, keep = to_boxes(means, log_aspects), np.ones(len(belief), np.bool_)
    widths = boxes[:, 2] - boxes[:, 0]
    for i, mode in enumerate(belief):
        for j in range(i):
            iou, cover = overlap(boxes, i, boxes, j)
            is_part = cover > _PART_COVER and min(widths[i], widths[j]) > _PART_WIDTH * max(widths[i], widths[j])
            if not keep[j] or not (is_part or iou > _DOUBLE_IOU):
                continue
            other = belief[j]
            speed = np.hypot(mode.velocity[0] - other.velocity[0], mode.velocity[1] - other.velocity[1])
            if mode.peak >= CREDIBLE and speed > _PASSING * np.exp(other.mean[2]):
                continue
            is_whole = iou <= _DOUBLE_IOU and mode.mean[2] > other.mean[2]
            if not is_whole:
                keep[i] = False
            elif mode.evidence > other.evidence - _WHOLE_ALLOWANCE:
                keep[j] = False
    survivors: Belief = belief[keep]
    return survivors


@kernel
def multiply(mean: Doubles, covariance: Doubles, other_mean: Doubles, other_covariance: Doubles) -> None:
    """The normalised product of two Gaussians, written over the first."""
    precision, other_precision = np.empty((3, 3)), np.empty((3, 3))
    invert(covariance, precision)
    invert(other_covariance, other_precision)
    # Σ = (Σ₁⁻¹ + Σ₂⁻¹)⁻¹ and μ = μ₁ + Σ Σ₂⁻¹ (μ₂ - μ₁)
    invert(precision + other_precision, covariance)
    mean += (covariance * (other_precision * (other_mean - mean)).sum(axis=1)).sum(axis=1)
