"""The state space of one frame: every window that sliding would score. Particles land on the same windows."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from detector.arrays import Doubles, Floats, Ints, Mask, kernel
from detector.seam import Profile

MAX_WINDOWS = 40_000_000

# Columns of `Lattice.levels`.
LOG_SIZE, LEFT, TOP, STRIDE, COLUMNS, ROWS, FIRST = range(7)


class TooManyWindowsError(ValueError):
    """The min height is too small for the picture."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """`levels` has a row for each size: its first centre, stride in pixels, shape, and first window's number."""

    width: int
    height: int
    min_size: float
    levels: Doubles
    log_step: float
    count: int

    @property
    def least_log_size(self) -> float:
        """Anything smaller is not reported. The slack allows for the error of a box."""
        return math.log(0.75 * self.min_size)

    def unvisited(self) -> Mask:
        return np.ones(self.count, np.bool_)

    def claim(self, points: Floats, unvisited: Mask) -> Floats:
        """The nearest windows to `points` (n, 3), less those already claimed: no window is scored twice."""
        return _claim(points, self.levels, self.log_step, unvisited)

    def numbers(self, windows: Floats) -> Ints:
        """The place of each window in an array with an entry for every window of the lattice."""
        return _numbers(windows, self.levels, self.log_step)

    def fill_around(self, points: Floats, reach: float, entries: Doubles, value: float) -> None:
        """Set the `entries` of the windows within `reach` of any of `points`: in sizes, and in log size."""
        _fill_around(points, reach, self.levels, entries, value)

    def windows(self, level: int, first_row: int, row_count: int) -> Floats:
        """Up to `row_count` rows of one level, in reading order."""
        return _rows(self.levels[level], first_row, row_count)


@functools.lru_cache(maxsize=64)
def lattice_for(width: int, height: int, min_size: float, profile: Profile) -> Lattice:
    """Sizes run from `min_size` up, for as long as a window fits."""
    levels, count, size = [], 0, min_size
    while (spare_x := width - 2 * profile.inset[0] * size) >= 0 and (
        spare_y := height - 2 * profile.inset[1] * size
    ) >= 0:
        stride = profile.stride * size
        columns, rows = int(spare_x / stride + 1e-6) + 1, int(spare_y / stride + 1e-6) + 1
        levels.append([math.log(size), profile.inset[0] * size, profile.inset[1] * size, stride, columns, rows, count])
        count += columns * rows
        size *= profile.scale_step
    if count > MAX_WINDOWS:
        raise TooManyWindowsError(
            f"objects from {min_size:g} px in a {width}x{height} picture make {count:,} windows, "
            f"over the limit of {MAX_WINDOWS:,}: raise the min height"
        )
    table = np.array(levels, float).reshape(-1, 7)
    return Lattice(width, height, min_size, table, math.log(profile.scale_step), count)


@kernel
def _cell(levels: Doubles, k: int, x: float, y: float) -> tuple[int, int]:
    """The column and row of level k that are nearest to (x, y)."""
    per_px = 1 / levels[k, STRIDE]
    column = min(max((x - levels[k, LEFT]) * per_px + 0.5, 0.0), levels[k, COLUMNS] - 1)
    return int(column), int(min(max((y - levels[k, TOP]) * per_px + 0.5, 0.0), levels[k, ROWS] - 1))


@kernel
def _nearest(levels: Doubles, log_step: float, x: float, y: float, log_size: float) -> tuple[int, int, int, int]:
    """The level, column, row and number of the nearest window."""
    k = min(max(int((log_size - levels[0, LOG_SIZE]) / log_step + 0.5), 0), len(levels) - 1)
    column, row = _cell(levels, k, x, y)
    return k, column, row, int(levels[k, FIRST] + row * levels[k, COLUMNS]) + column


@kernel
def _claim(points: Floats, levels: Doubles, log_step: float, unvisited: Mask) -> Floats:
    windows, count = np.empty_like(points), 0
    for i in range(len(points)):
        k, column, row, number = _nearest(levels, log_step, points[i, 0], points[i, 1], points[i, 2])
        windows[count, 0] = levels[k, LEFT] + column * levels[k, STRIDE]
        windows[count, 1] = levels[k, TOP] + row * levels[k, STRIDE]
        windows[count, 2] = levels[k, LOG_SIZE]
        count += unvisited[number]
        unvisited[number] = False
    return windows[:count]


@kernel
def _numbers(windows: Floats, levels: Doubles, log_step: float) -> Ints:
    numbers = np.empty(len(windows), np.int64)
    for i in range(len(windows)):
        numbers[i] = _nearest(levels, log_step, windows[i, 0], windows[i, 1], windows[i, 2])[3]
    return numbers


@kernel
def _fill_around(points: Floats, reach: float, levels: Doubles, entries: Doubles, value: float) -> None:
    for x, y, log_size in points:
        reach_px = reach * np.exp(log_size)
        for k in range(len(levels)):
            if abs(levels[k, LOG_SIZE] - log_size) <= reach:
                left, top = _cell(levels, k, x - reach_px, y - reach_px)
                right, bottom = _cell(levels, k, x + reach_px, y + reach_px)
                for row in range(top, bottom + 1):
                    first = int(levels[k, FIRST] + row * levels[k, COLUMNS])
                    entries[first + left : first + right + 1] = value


@kernel
def _rows(level: Doubles, first_row: int, row_count: int) -> Floats:
    log_size, left, top, stride = level[LOG_SIZE], level[LEFT], level[TOP], level[STRIDE]
    windows = np.empty((min(row_count, int(level[ROWS]) - first_row), int(level[COLUMNS]), 3), np.float32)
    for row in range(windows.shape[0]):
        for column in range(windows.shape[1]):
            windows[row, column, 0] = left + column * stride
            windows[row, column, 1] = top + (first_row + row) * stride
            windows[row, column, 2] = log_size
    return windows.reshape(-1, 3)
