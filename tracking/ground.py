"""The perspective prior: how tall people are at each place in one camera's picture, learnt as they pass."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Mask, kernel
from detector.mixture import invert

_MEMORY_S = 120.0
_CONFIDENT = 0.5
_SCATTER = 0.15  # of log size, among people at one place
# A size cannot be if its log is this many standard deviations out, beyond an allowance for someone who crouches.
_EXCLUDED, _ALLOWANCE = 2.5, 0.4
_SLOPE_PRIOR = 0.003  # the weight, in seconds of one person, of the belief that size is the same everywhere
# A picture tells neither its lens nor, until people have been near and far, how steeply its camera looks down.
_FOCAL_LENGTH = 1.2  # in the frame's longer side: a view 45 degrees wide
_USUAL_PITCH = math.radians(20)


class Scale(NamedTuple):
    """The perspective at one place on the ground."""

    height: float  # of someone who stands there, in pixels
    growth: float  # of its log, for each pixel down the picture
    stretch: float  # how many times more ground a pixel covers down the picture than across it


class Ground:
    """A Bayesian linear fit of log size to position. It says nothing far from where it has seen anyone."""

    def __init__(self, width: int, height: int) -> None:
        self._scale = np.array([1 / width, 1 / height])
        self._moments = np.zeros((4, 4))  # of (1, x, y, log size)

    def learn(self, means: Doubles, scores: Doubles, elapsed_s: float) -> None:
        _accumulate(self._moments, means, scores, self._scale, min(elapsed_s, 1.0))

    def fit(self, windows: Floats) -> Floats:
        """From 1, for a size that is expected there, through 0, when nothing is known, to -1."""
        errors, variances = _errors(self._moments, windows, self._scale)
        fits: Floats = np.clip(1.5 * _SCATTER**2 / variances - errors * errors / (6 * variances), -1, 1)
        return fits

    def excludes(self, windows: Floats) -> Mask:
        """Which sizes cannot be at their places."""
        errors, variances = _errors(self._moments, windows, self._scale)
        return np.asarray(np.abs(errors) > _ALLOWANCE + _EXCLUDED * np.sqrt(variances))

    def scale(self, box: Sequence[float]) -> Scale:
        """Where the person in `box` is. Until anyone has been seen, their own height is all that is known."""
        x, y, height = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, max(box[3] - box[1], 1.0)
        height /= math.exp(_errors(self._moments, np.array([[x, y, math.log(height)]], np.float32), self._scale)[0][0])
        focal_px = _FOCAL_LENGTH / self._scale.min()
        # For a camera that looks down at θ, growth = cot θ / f and stretch = 1 / sin θ.
        usual = 1 / math.tan(_USUAL_PITCH) / focal_px / self._scale[1]
        weight = _SLOPE_PRIOR * max(self._moments[0, 0], 1.0)
        normal = self._moments[:3, :3] + np.diag([1e-9, weight, weight])
        slope = np.linalg.solve(normal, self._moments[:3, 3] + (0, 0, weight * usual))[2]
        at_centre = max(float(slope * self._scale[1]), 0.0)
        growth = at_centre / (1 + at_centre * height / 2)  # feet move further than centres do
        return Scale(height, growth, math.hypot(1, focal_px * growth))

    def state(self) -> list[float]:
        """What it has learnt, with sizes as shares of the frame's height, so that it suits any frame size."""
        return [float(each) for each in _rescaled(self._moments, self._scale[1]).ravel()]

    def restore(self, state: Sequence[float]) -> None:
        self._moments = _rescaled(np.array(state, float).reshape(4, 4), 1 / self._scale[1])


def _rescaled(moments: Doubles, factor: float) -> Doubles:
    """The moments of the same people with every size multiplied by `factor`."""
    shift = np.eye(4)
    shift[3, 0] = math.log(factor)
    return np.asarray(shift @ moments @ shift.T)


@kernel
def _accumulate(moments: Doubles, means: Doubles, scores: Doubles, scale: Doubles, elapsed_s: float) -> None:
    moments *= np.exp(-elapsed_s / _MEMORY_S)
    for i in np.flatnonzero(scores > _CONFIDENT):
        row = np.array([1.0, means[i, 0] * scale[0] - 0.5, means[i, 1] * scale[1] - 0.5, means[i, 2]])
        moments += elapsed_s * np.outer(row, row)


@kernel
def _errors(moments: Doubles, windows: Floats, scale: Doubles) -> tuple[Floats, Floats]:
    """Each window's log size less the one expected at its place, and the variance of that among people."""
    errors, variances = np.zeros(len(windows), np.float32), np.full(len(windows), np.inf, np.float32)
    seconds, inverse = moments[0, 0], np.empty((3, 3))
    if seconds < 1:
        return errors, variances
    normal = moments[:3, :3].copy()
    normal[1, 1] += _SLOPE_PRIOR * seconds
    normal[2, 2] += _SLOPE_PRIOR * seconds
    invert(normal, inverse)
    slopes = (inverse * moments[:3, 3]).sum(axis=1)
    scatter = max((moments[3, 3] - (slopes * moments[:3, 3]).sum()) / seconds, 0.0) + _SCATTER**2
    # Frames of one person are not independent: however long it has watched, it counts as only a few people.
    leverage = inverse * seconds / min(seconds / 2, 8.0)
    for i in range(len(windows)):
        x, y = windows[i, 0] * scale[0] - 0.5, windows[i, 1] * scale[1] - 0.5
        doubt = leverage[0, 0] + leverage[1, 1] * x * x + leverage[2, 2] * y * y
        doubt += 2 * (leverage[0, 1] * x + leverage[0, 2] * y + leverage[1, 2] * x * y)
        variances[i] = scatter * (1 + doubt)
        errors[i] = windows[i, 2] - slopes[0] - slopes[1] * x - slopes[2] * y
    return errors, variances
