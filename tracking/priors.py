"""Where to look for newcomers. Priors change how soon a place is searched, never whether it is."""

from collections.abc import Sequence

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Ints, Mask, kernel
from detector.boxes import overlaps, to_boxes
from detector.frame import Frame
from detector.seam import Profile
from detector.search.lattice import Lattice
from detector.search.proposals import NO_WINDOWS, Uniform
from detector.search.retained import Retained
from tracking.ground import Ground
from tracking.motion import Motion

# Sweeps advance at most this often: a window's height of features is wasted on each band, however thin.
_STEP_S = 0.19
# Seconds for a band to sweep the frame from top to bottom.
_EVERYWHERE_S = 1.6
_LIKELY_S = 0.8  # windows of the expected size, and in a zone of interest
_MOVING_S = 0.5  # moving windows, when all move; when few do, they are searched at once
_MOVING = 0.12  # the changed share of a window that counts as motion

# Bonuses to a retained window's raw score.
_MOTION_BONUS = 2.5
_GROUND_BONUS = 1.5
_FOCUS_BONUS = 0.7
_EXAMINED_PENALTY = 4.0
_STILL_REST_S = 8.0  # how long that penalty takes to wear off
_MOVING_REST_S = 0.5
_PATIENCE = 1.5
_PRIOR_ALLOWANCE = 1.2  # what a window must gain from them, on top of an urgent score
_MOST_NEWCOMERS_PER_S = 40
_KNOWN_IOU = 0.3  # a window that overlaps a mode this much is that mode
_REACH = 0.3  # a second look covers this far around its window: in sizes, and in log size

_FOCUS_GRID = 64


class Priors:
    """What one camera has taught: motion, size by position, and which windows were lately found empty."""

    def __init__(self, lattice: Lattice, profile: Profile) -> None:
        self._lattice, self._profile = lattice, profile
        self.motion, self.ground = Motion(lattice.min_size), Ground(lattice.width, lattice.height)
        self._rested_s = np.zeros(lattice.count if profile.looks_again else 0)  # when each window's rest ends
        self._swept_s = self._step_s = self._motion_worth = 0.0
        self._focus: Bytes = np.zeros((_FOCUS_GRID, _FOCUS_GRID), np.uint8)

    def focus(self, polygons: Sequence[Doubles]) -> None:
        """Favour people whose feet are inside `polygons`, each (n, 2) in fractions of the frame."""
        self._focus[:] = 0
        for polygon in polygons:
            cv2.fillPoly(self._focus, [(np.asarray(polygon) * _FOCUS_GRID).astype(np.int32)], (1,))

    def start(self, frame: Frame, now_s: float) -> None:
        """`frame` was searched whole."""
        self.motion.update(frame)
        self._swept_s = now_s

    def due(self, frame: Frame, count: int, now_s: float, rng: np.random.Generator) -> Floats:
        """The part of a uniform draw of `count` that this frame searches. It lies in bands, to need few features."""
        if now_s - self._swept_s < _STEP_S:
            return NO_WINDOWS
        self._step_s, self._swept_s = now_s - self._swept_s, now_s
        self.motion.update(frame)
        grid = Uniform(self._lattice, self._profile).draw(count, rng)
        moving = self.motion.share(grid) > _MOVING
        # Motion tells the most when little moves.
        self._motion_worth = 1 - 0.6 * min(2 * np.count_nonzero(moving) / max(len(grid), 1), 1)
        likely = (self.ground.fit(grid) > 0.3) | self._in_focus(grid)
        return _sweep(grid, moving, likely, self._lattice.height, now_s, self._step_s)

    def newcomers(self, retained: Retained, known: Doubles, now_s: float) -> Ints:
        """The few retained windows most worth a second look, best first, given the `known` boxes."""
        if not len(retained.scores):
            return np.empty(0, np.int64)
        windows = retained.windows
        moving = np.minimum(self.motion.share(windows) / (2 * _MOVING), 1)
        waited_s = now_s + _STILL_REST_S - self._rested_s[self._lattice.numbers(windows)]
        rested = waited_s / np.where(moving > 0.5, _MOVING_REST_S, _STILL_REST_S)
        iou, _ = overlaps(to_boxes(windows, np.full(len(windows), np.log(self._profile.aspect))), known)
        urgency = retained.scores + _MOTION_BONUS * self._motion_worth * moving
        urgency += _GROUND_BONUS * self.ground.fit(windows)
        urgency += _FOCUS_BONUS * self._in_focus(windows) - _EXAMINED_PENALTY * np.maximum(1 - rested, 0)
        urgency[iou.max(axis=1, initial=0) > _KNOWN_IOU] = -np.inf
        if urgency.max() == -np.inf:
            return np.empty(0, np.int64)
        # One look goes by waiting time as well, so that every window's turn comes.
        urgency[np.argmax(urgency + _PATIENCE * np.log1p(waited_s / _STILL_REST_S))] = np.inf
        least = (self._profile.urgent or 0) + _PRIOR_ALLOWANCE
        return _spread_out(windows, urgency, least, max(round(_MOST_NEWCOMERS_PER_S * self._step_s), 2))

    def mark_examined(self, windows: Floats, now_s: float) -> None:
        if self._profile.looks_again:
            self._lattice.fill_around(windows, _REACH, self._rested_s, now_s + _STILL_REST_S)

    def _in_focus(self, windows: Floats) -> Mask:
        return _feet_inside(self._focus, windows, self._lattice.width, self._lattice.height)


@kernel
def _sweep(grid: Floats, moving: Mask, likely: Mask, height: int, now_s: float, elapsed_s: float) -> Floats:
    due, count = np.empty_like(grid), 0
    moving_s = _MOVING_S * min(2 * moving.sum() / max(len(grid), 1), 1.0) + 1e-9
    for i in range(len(grid)):
        period_s = moving_s if moving[i] else _LIKELY_S if likely[i] else _EVERYWHERE_S
        behind = now_s / period_s - grid[i, 1] / height
        if behind - np.floor(behind) < elapsed_s / period_s:
            due[count, 0], due[count, 1], due[count, 2] = grid[i, 0], grid[i, 1], grid[i, 2]
            count += 1
    return due[:count]


@kernel
def _feet_inside(mask: Bytes, windows: Floats, width: int, height: int) -> Mask:
    inside = np.zeros(len(windows), np.bool_)
    for i in range(len(windows) if mask.any() else 0):
        column, row = windows[i, 0] / width, (windows[i, 1] + np.exp(windows[i, 2]) / 2) / height
        inside[i] = mask[int(min(max(row, 0.0), 0.999) * len(mask)), int(min(max(column, 0.0), 0.999) * len(mask))]
    return inside


@kernel
def _spread_out(windows: Floats, urgency: Floats, least: float, most: int) -> Ints:
    """Up to `most` windows whose urgency exceeds `least`, best first, none within the reach of another."""
    chosen, count = np.empty(most, np.int64), 0
    for i in np.argsort(-urgency):
        if count == most or urgency[i] <= least:
            break
        for j in chosen[:count]:
            reach = _REACH * np.exp(windows[j, 2])
            near = abs(windows[i, 0] - windows[j, 0]) < reach and abs(windows[i, 1] - windows[j, 1]) < reach
            if near and abs(windows[i, 2] - windows[j, 2]) < _REACH:
                break
        else:
            chosen[count] = i
            count += 1
    return chosen[:count]
