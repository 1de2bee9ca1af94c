"""Which integral images a window reads: one level an octave, on which its object is 48 to 96 pixels tall.

Sizes within an octave scale the regions instead of the picture. A level is integrated when a window first needs it.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from detector.arrays import Bytes, Floats, Ints, kernel
from detector.classifiers.covariance.integrals import (
    CELL,
    GAINS,
    REACH,
    Integrals,
    bordered,
    cells_across,
    integrate,
    line_length,
    new_integrals,
)
from detector.frame import Frame

LEAST_PX = 48
LOWEST_OCTAVE = -1  # the picture doubled. Smaller objects make do with fewer cells

# The rows of cells that a window may need, with its rounding.
_WINDOW_CELLS = math.ceil(2 * REACH[1] * 2 * LEAST_PX / CELL) + 2
# A level with more entries than this (48 MiB) is held one strip of rows at a time.
_MOST_ENTRIES = 1 << 18

# Columns of `Layout.levels`. A strip has its own STEP rows, and shares the rest with the next.
_COLUMNS, _ROWS, _STEP, _FIRST = range(4)


class Layout(NamedTuple):
    levels: Ints  # a row for each octave
    lowest: int  # the first octave
    entries: int


@kernel
def octave_of(log_size: float) -> int:
    """The slack keeps a size of exactly 96 px, rounded to float32, on the half-size picture."""
    return max(math.floor((log_size - math.log(LEAST_PX)) / math.log(2) + 1e-4), LOWEST_OCTAVE)


def luma_at(frame: Frame, octave: int) -> Bytes:
    """With one sample for each 2**octave pixels."""
    if octave >= 0:
        return frame.grey_at(octave)
    return cast(Bytes, cv2.resize(frame.grey, None, fx=2**-octave, fy=2**-octave))


@functools.lru_cache(maxsize=64)
def _layout_for(width: int, height: int, lowest: int, most_entries: int) -> Layout:
    levels: list[list[int]] = []
    entries = 0
    while not levels or max(width, height) > LEAST_PX * 2.0 ** (lowest + len(levels) - 1):
        columns, rows = (cells_across(math.ceil(side / 2 ** (lowest + len(levels)))) for side in (width, height))
        held = min(max(most_entries // line_length(columns), 2 * _WINDOW_CELLS), rows)
        levels.append([columns, rows, rows if held == rows else held - _WINDOW_CELLS, entries])
        entries += (held + 1) * line_length(columns)
    return Layout(np.array(levels), lowest, entries)


class Pyramid:
    """The integral images of one frame, for objects from `min_size` pixels."""

    def __init__(self, frame: Frame, min_size: float, most_entries: int = _MOST_ENTRIES) -> None:
        self._frame = frame
        self._layout = _layout_for(frame.width, frame.height, octave_of(math.log(min_size)), most_entries)
        self.integrals: Integrals = new_integrals(self._layout.entries)
        self._pixels: dict[int, Bytes] = {}
        self._held: dict[int, int] = {}  # the strip, by level

    def visit(self, windows: Floats) -> Iterator[tuple[Floats, Ints]]:
        """`windows` as rows of X to FIRST, with the indices of those that `integrals` serve until the next turn."""
        placed, strips, wanted = _place(windows, self._layout.levels, self._layout.lowest)
        for strip, levels in enumerate(wanted.tolist()):
            for level in (level for level, count in enumerate(levels) if count and self._held.get(level) != strip):
                self._integrate(level, strip)
            yield placed, np.flatnonzero(strips == strip)

    def _integrate(self, level: int, strip: int) -> None:
        columns, rows, step, first = self._layout.levels[level].tolist()
        if level not in self._pixels:
            self._pixels[level] = bordered(luma_at(self._frame, self._layout.lowest + level))
        top = strip * step
        held = min(step + _WINDOW_CELLS, rows - top)
        integrate(self._pixels[level][top * CELL :], columns, held, self.integrals[first:])
        self._held[level] = strip


@kernel
def _place(windows: Floats, levels: Ints, lowest: int) -> tuple[Floats, Ints, Ints]:
    """Also each window's strip, and how many windows each strip of each level has."""
    placed, strips = np.empty((len(windows), GAINS), np.float32), np.empty(len(windows), np.int64)
    wanted = np.zeros((((levels[:, _ROWS] - 1) // levels[:, _STEP]).max() + 1, len(levels)), np.int64)
    known, level, per_px, size = np.float32(np.nan), 0, 0.0, 0.0
    for i in range(len(windows)):
        if windows[i, 2] != known:
            known = windows[i, 2]
            level = min(max(octave_of(float(known)) - lowest, 0), len(levels) - 1)
            per_px = 0.5 ** (lowest + level) / CELL
            size = math.exp(known) * per_px
        y, rows, step, strip = windows[i, 1] * per_px, levels[level, _ROWS], levels[level, _STEP], 0
        if step < rows:
            strip = max(min(int(y - REACH[1] * size), rows - _WINDOW_CELLS), 0) // step
        held = min(step + _WINDOW_CELLS, rows - strip * step)
        fields = windows[i, 0] * per_px, y - strip * step, size, float(levels[level, _COLUMNS]), float(held)
        placed[i, 0], placed[i, 1], placed[i, 2], placed[i, 3], placed[i, 4] = fields
        placed[i, 5], strips[i] = levels[level, _FIRST], strip
        wanted[strip, level] += 1
    return placed, strips, wanted
