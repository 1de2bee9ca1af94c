"""The uniform share of equation 6, paid for over time: bands sweep down the frame, and soonest where it changes."""

import math

import numpy as np

from detector.arrays import Doubles, Floats, Mask, kernel
from detector.frame import Frame
from detector.seam import Profile
from detector.search.lattice import Lattice
from detector.search.proposals import NO_WINDOWS, Uniform
from tracking.priors import Priors

# Sweeps advance at most this often, and over still places by whole bands: each band wastes features at its edges.
_STEP_S = 0.19
_BANDS = 8
# Seconds for a sweep from top to bottom.
_MOVING_S = 0.5  # of moving windows, when all move; when few do, they are searched at once
_EXCLUDED_S = 3.2  # of moving windows whose size cannot be
FIRST_S = 1.6  # the first of still windows, and the slowest of other moving ones
_SQUARES_PER_S = 1000  # the moving area that is swept at each size, in squares of that size: small ones cost the most


class Sweep:
    """Priors change how soon a window is searched, never whether it is.

    Each sweep of the still windows takes twice as long as the last, up to `longest_s`. Those of the expected size,
    and those in a zone of interest, are swept twice as often.
    """

    def __init__(self, lattice: Lattice, profile: Profile, priors: Priors, longest_s: float) -> None:
        self._uniform, self._height, self._priors = Uniform(lattice, profile), lattice.height, priors
        self._area, self._longest_s = lattice.width * lattice.height, longest_s
        self._swept_s = self._rounds = 0.0
        self.step_s = 0.0  # the time that the last call to `due` covered

    def start(self, frame: Frame, now_s: float) -> None:
        """`frame` was searched whole."""
        self._priors.motion.update(frame, now_s)
        self._swept_s = now_s

    def is_due(self, now_s: float) -> bool:
        return now_s - self._swept_s >= _STEP_S

    def due(self, frame: Frame, count: int, now_s: float, rng: np.random.Generator) -> Floats:
        """The part of a uniform draw of `count` that this frame searches."""
        if not self.is_due(now_s):
            self.step_s = 0.0
            return NO_WINDOWS
        self.step_s, self._swept_s = now_s - self._swept_s, now_s
        self._priors.motion.update(frame, now_s)
        period_s = min(FIRST_S * 2 ** min(int(self._rounds), 16), self._longest_s)
        before, self._rounds = self._rounds, self._rounds + self.step_s / period_s
        still, likely = (
            [math.floor(_BANDS * pace * each) / _BANDS for each in (before, self._rounds)] for pace in (1, 2)
        )
        if self._priors.motion.is_still and likely[0] == likely[1]:
            return NO_WINDOWS
        grid = self._uniform.draw(count, rng)
        due = self._moving(grid, now_s) | _passed(grid, self._height, *still)
        extra = np.flatnonzero(_passed(grid, self._height, *likely) & ~due)
        windows = grid.take(extra, axis=0)
        due[extra] = (self._priors.ground.fit(windows) > 0.3) | self._priors.in_focus(windows)
        return grid.compress(due, axis=0)

    def _moving(self, grid: Floats, now_s: float) -> Mask:
        """Which windows are due because they have changed."""
        due = self._priors.movement(grid) > 0.5
        periods_s = _moving_periods(grid, due, self._area)
        windows = grid.compress(due, axis=0)
        periods_s[self._priors.ground.excludes(windows)] = _EXCLUDED_S
        ahead = (windows[:, 1] / self._height - (now_s - self.step_s) / periods_s) % 1
        due[due] = ahead < self.step_s / periods_s
        return due


@kernel
def _moving_periods(grid: Floats, moving: Mask, area: int) -> Doubles:
    """The period for each `moving` window. Those of one size lie together in `grid`."""
    periods_s, first, made = np.empty(moving.sum()), 0, 0
    least_s = _MOVING_S * min(2 * len(periods_s) / max(len(grid), 1), 1.0) + 1e-9
    for end in range(1, len(grid) + 1):
        if end == len(grid) or grid[end, 2] != grid[first, 2]:
            count = moving[first:end].sum()
            squares = count / (end - first) * area * np.exp(-2 * grid[first, 2])
            periods_s[made : made + count] = max(min(squares / _SQUARES_PER_S, FIRST_S), least_s)
            first, made = end, made + count
    return periods_s


@kernel
def _passed(windows: Floats, height: int, start: float, end: float) -> Mask:
    """Which windows a sweep passes between two of its positions, which count whole sweeps."""
    passed, first, length = np.empty(len(windows), np.bool_), np.float32(start % 1), np.float32(end - start)
    for i in range(len(windows)):
        ahead = windows[i, 1] * np.float32(1 / height) - first
        passed[i] = ahead + (ahead < 0) < length
    return passed
