"""Runs a Haar cascade on any set of windows, a tile of the pyramid at a time.

A tile's integral images are made only round the windows asked about. So they stay in cache, and a frame of any size
costs no more memory than its grey levels.
"""

import math
from typing import cast

import cv2
import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from detector.arrays import Bytes, Doubles, Floats, Ints, kernel
from detector.classifiers.haar.cascade import Cascade
from detector.classifiers.haar.packs import PACK, TILE, Program, Words, integrate, program_for, run_packs
from detector.frame import Frame
from detector.seam import Responses
from detector.search.lattice import LOG_SIZE, Lattice

_RESULT_STRIDE = TILE + PACK

# Columns of the runs: windows that follow each other both in a batch and in one row of a tile.
_FIRST, _COUNT, _ROW, _COLUMN, _NEXT = range(5)

Bits = NDArray[np.uint64]
"""A word for each row of a tile, and a bit for each window."""


class Pyramid:
    """One frame's grey levels, on which the lattice's windows have the cascade's size. Each is made on first use.

    No window of `lattice` may overhang the frame.
    """

    def __init__(self, frame: Frame, lattice: Lattice, cascade: Cascade) -> None:
        self._frame, self._lattice, self._program = frame, lattice, program_for(cascade)
        self._zooms = (cascade.window.max() / np.exp(lattice.levels[:, LOG_SIZE])).round(9)
        # The last column and row at which a window starts, on each level.
        self._lasts = (np.outer(self._zooms, (frame.width, frame.height)) + 1e-3).astype(int) - cascade.window
        self._first_tiles = np.append(0, np.cumsum((self._lasts // TILE + 1).prod(axis=1)))
        self._levels: dict[int, Bytes] = {}

    def respond(self, windows: Floats) -> Responses:
        """R is the share of stages passed (equation 2). See `run_packs` for the raw score."""
        scores, program, layout = np.empty(len(windows), np.float32), self._program, self._program.layout
        if len(windows):
            sizes = self._lattice.levels[0, LOG_SIZE], self._lattice.log_step, layout.width, layout.height
            heads, runs, used = _file_by_tile(windows, self._zooms, self._lasts, self._first_tiles, *sizes)
            for k, first, stop, across in used.tolist():
                _run_level(self._level(k), heads[first:stop], across, runs, program, scores)
        return Responses(_share_passed(scores, len(program.ends)), scores)

    def _level(self, k: int) -> Bytes:
        if k not in self._levels:
            zoom = float(self._zooms[k])
            self._levels[k] = self._frame.shared(("zoomed grey", zoom), lambda: _zoomed(self._frame, zoom))
        return self._levels[k]


def _zoomed(frame: Frame, zoom: float) -> Bytes:
    """Bilinear, from an octave less than twice as large, so that every pixel counts."""
    octave = max(math.floor(-math.log2(zoom)), 0)
    grey, ratio = frame.grey_at(octave), zoom * 2**octave
    return grey if ratio == 1 else cast(Bytes, cv2.resize(grey, None, fx=ratio, fy=ratio))


@kernel
def _share_passed(scores: Floats, stages: int) -> Floats:
    """Equation 2: R(w) = P / L"""
    response = np.empty_like(scores)
    for i in range(len(scores)):
        response[i] = 1 if scores[i] >= 0 else (np.float32(stages) + scores[i]) / np.float32(stages)
    return response


@kernel
def _file_by_tile(
    windows: Floats,
    zooms: Doubles,
    lasts: Ints,
    first_tiles: Ints,
    least_log_size: float,
    log_step: float,
    width: int,
    height: int,
) -> tuple[Words, Words, Ints]:
    """Each tile's first run (or -1), the runs, and for each level in use: its number, its tiles' range and width."""
    heads, runs = np.full(first_tiles[-1], -1, np.int32), np.empty((len(windows), 5), np.int32)
    used, count, i = np.full((len(zooms), 4), -1), np.uint64(0), np.uint64(0)
    one, side = np.uint64(1), np.uint64(TILE)  # unsigned numbers index and divide without tests of their sign
    while i < len(windows):
        k = np.uint64(min(max(int((windows[i, 2] - least_log_size) * (1 / log_step) + 0.5), 0), len(zooms) - 1))
        zoom, across = zooms[k], np.uint64(lasts[k, 0]) // side + one
        x = np.uint64(min(max(int(windows[i, 0] * zoom - (width - 1) / 2), 0), lasts[k, 0]))
        y = np.uint64(min(max(int(windows[i, 1] * zoom - (height - 1) / 2), 0), lasts[k, 1]))
        j, stop = i + one, min(i + side - x % side, i + np.uint64(lasts[k, 0]) + one - x, np.uint64(len(windows)))
        while j < stop and abs((windows[j, 0] - windows[i, 0]) * zoom - np.int64(j - i)) < 0.01:
            if windows[j, 1] != windows[i, 1] or windows[j, 2] != windows[i, 2]:
                break
            j += one
        tile = np.uint64(first_tiles[k]) + y // side * across + x // side
        runs[count, _FIRST], runs[count, _COUNT], runs[count, _NEXT] = i, j - i, heads[tile]
        runs[count, _ROW], runs[count, _COLUMN] = y % side, x % side
        if used[k, 0] < 0:
            used[k] = np.int64(k), first_tiles[k], first_tiles[k + one], np.int64(across)
        heads[tile], count, i = count, count + one, j
    return heads, runs, used[used[:, 0] >= 0]


@kernel
def _run_level(level: Bytes, heads: Words, across: int, runs: Words, program: Program, scores: Floats) -> None:
    """Fill in the `scores` of the runs listed under `heads`, whose tiles lie in rows of `across`."""
    layout = program.layout
    integrals = np.empty(layout.planes * layout.plane, np.int32)
    wanted, packs = np.empty(TILE, np.uint64), np.empty((TILE * TILE // PACK, 3), np.int64)
    reach, results = np.empty(layout.tree_size * PACK, np.float32), np.empty(TILE * _RESULT_STRIDE, np.float32)
    for tile, head in enumerate(heads):
        if head >= 0:
            left, top, right, bottom = _mark(head, runs, wanted)
            x, y = tile % across * TILE + left, tile // across * TILE + top
            integrate(level, x, y, right - left + layout.width, bottom - top + layout.height, layout, integrals)
            run_packs(_pack(wanted, left, top, layout.stride, packs), integrals, program, reach, results)
            _collect(head, runs, results, scores)


@kernel
def _mark(run: int, runs: Words, wanted: Bits) -> tuple[int, int, int, int]:
    """Set a bit of `wanted` for each window listed from `run`. Returns the first and last column and row of them."""
    wanted[:] = 0
    while run >= 0:
        ones = ~np.uint64(0) >> np.uint64(TILE - runs[run, _COUNT])
        wanted[runs[run, _ROW]] |= ones << np.uint64(runs[run, _COLUMN])
        run = runs[run, _NEXT]
    columns, rows = np.uint64(0), np.uint64(0)
    for row in range(TILE):
        columns |= wanted[row]
        rows |= np.uint64(wanted[row] != 0) << np.uint64(row)
    right, bottom = TILE - 1 - np.int64(leading_zeros(columns)), TILE - 1 - np.int64(leading_zeros(rows))
    return int(np.int64(trailing_zeros(columns))), int(np.int64(trailing_zeros(rows))), int(right), int(bottom)


@kernel
def _pack(wanted: Bits, left: int, top: int, stride: int, packs: Ints) -> Ints:
    """The fewest packs that cover `wanted`, written over `packs`, for integrals that start at (`left`, `top`)."""
    count = 0
    for row in range(TILE):
        rest = wanted[row]
        while rest:
            column = np.int64(trailing_zeros(rest))
            taken = (rest >> np.uint64(column)) & np.uint64(2**PACK - 1)
            rest ^= taken << np.uint64(column)
            packs[count, 0], packs[count, 1] = (row - top) * stride + column - left, row * _RESULT_STRIDE + column
            packs[count, 2] = taken
            count += 1
    return packs[:count]


@kernel
def _collect(run: int, runs: Words, results: Floats, scores: Floats) -> None:
    while run >= 0:
        first, start = np.uint64(runs[run, _FIRST]), np.uint64(runs[run, _ROW] * _RESULT_STRIDE + runs[run, _COLUMN])
        for i in range(np.uint64(runs[run, _COUNT])):
            scores[first + i] = results[start + i]
        run = runs[run, _NEXT]
