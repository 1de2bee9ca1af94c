"""A linear SVM's margins on a pyramid of HOG blocks, of which only the parts under the windows are ever computed.

Each level of the lattice has a grid of blocks that its windows share. A stride that is no multiple of a cell needs
several grids a level, shifted against each other. A window that fits no grid gets blocks of its own.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Ints, Mask, kernel
from detector.classifiers.hog.blocks import CELL, FEATURES, UNIT, Shorts, fill_blocks
from detector.classifiers.patches import group, rectangles_over
from detector.search.lattice import COLUMNS, LEFT, LOG_SIZE, ROWS, STRIDE, TOP, Lattice

WINDOW_PX = (64, 128)
OBJECT_PX = 96  # the person's height in the window

_ACROSS, _DOWN = (side // CELL - 1 for side in WINDOW_PX)  # a window's blocks
_RUN = 256  # a window's row of features, padded to whole vectors
_WEIGHT_UNIT = 2**14  # blocks have unit norm, so 32 bits hold any sum if their weights' norms total under 64
# The store holds this many blocks (32 MB), or the largest grid if that is more. It starts afresh when it is full.
_CAPACITY = 440_000
# How far a window may be from a grid and still count as on it: in the window's pixels, and in log size.
_SLACK_PX, _SLACK_LOG = 0.05, 1e-4


class Svm(NamedTuple):
    weights: Shorts  # (_DOWN * _RUN,), in fixed point, so that a processor sums twice as many at once
    bias: float

    @staticmethod
    def from_opencv(detector: Floats) -> "Svm":
        """`detector` has the weights of the blocks column by column, then the bias."""
        by_row = detector[:-1].reshape(_ACROSS, _DOWN, FEATURES).swapaxes(0, 1).reshape(_DOWN, -1)
        padded = np.pad(by_row, ((0, 0), (0, _RUN - by_row.shape[1])))
        return Svm(np.rint(padded * _WEIGHT_UNIT).astype(np.int16).ravel(), float(detector[-1]))


class _Grids(NamedTuple):
    """Grid (level, y shift, x shift) has the number (level * shifts + y shift) * shifts + x shift."""

    levels: Doubles  # those of the lattice
    log_step: float
    shifts: int  # along each axis, spread evenly over a cell
    shapes: Ints  # each level's rows and columns of blocks
    total: int  # of grids
    capacity: int  # blocks


class _Store(NamedTuple):
    features: Shorts  # (capacity + 1, FEATURES): a run's padding reads past its blocks
    ready: Mask  # (capacity,)
    starts: Ints  # each grid's first block, or -1; then the number of blocks in use


class Pyramid:
    """The blocks of one picture (height, width, 3)."""

    def __init__(self, rgb: Bytes, lattice: Lattice) -> None:
        # Read-only whatever was given, since numba would compile the kernels again for each kind of array.
        self._rgb = np.ascontiguousarray(rgb).view()
        self._rgb.flags.writeable = False
        self._grids = grids = _grids_for(lattice)
        starts = np.array([-1] * grids.total + [0], np.int64)
        features, ready = np.empty((grids.capacity + 1, FEATURES), np.int16), np.empty(grids.capacity, np.bool_)
        self._store = _Store(features, ready, starts)

    def margins(self, windows: Floats, svm: Svm) -> Floats:
        """M(w) for each of `windows` (n, 3), on the lattice or off it."""
        return _margins(self._rgb, np.ascontiguousarray(windows, np.float32), svm, self._grids, self._store)

    def blocks_held(self) -> int:
        """How many blocks are computed and in the store."""
        return int(self._store.ready[: self._store.starts[-1]].sum())


@functools.lru_cache(maxsize=64)
def _grids_for(lattice: Lattice) -> _Grids:
    levels = lattice.levels
    stride_px = levels[0, STRIDE] / lattice.min_size * OBJECT_PX if len(levels) else CELL
    shifts = CELL // math.gcd(round(stride_px), CELL)
    last_corners = (levels[:, [ROWS, COLUMNS]] - 1) * stride_px + _SLACK_PX
    shapes = np.ascontiguousarray(last_corners // CELL + (_DOWN, _ACROSS), np.int64)
    sizes = shapes.prod(axis=1)
    capacity = int(max(min(sizes.sum() * shifts**2, _CAPACITY), sizes.max(initial=0)))
    return _Grids(levels, lattice.log_step, shifts, shapes, len(levels) * shifts**2, capacity)


@kernel
def _margins(rgb: Bytes, windows: Floats, svm: Svm, grids: _Grids, store: _Store) -> Floats:
    numbers, corners = _place(windows, grids)
    order, bounds = group(numbers, grids.total + 1)
    margins, weights = np.empty(len(windows), np.float32), svm.weights
    for number in range(grids.total):
        members = order[bounds[number] : bounds[number + 1]]
        if len(members) == 0:
            continue
        features, columns = _complete(rgb, grids, store, number, corners[members])
        for i in members:
            margins[i] = svm.bias + _dot(weights, features, corners[i, 0] * columns + corners[i, 1], columns)
    for i in order[bounds[-2] :]:
        margins[i] = svm.bias + _dot(weights, _own_blocks(rgb, windows[i]), 0, _ACROSS)
    return margins


@kernel
def _complete(rgb: Bytes, grids: _Grids, store: _Store, number: int, corners: Ints) -> tuple[Shorts, int]:
    """A grid's features, flat, and its columns, with all the blocks that the windows at `corners` (n, 2) need."""
    level, shifts = grids.levels[number // grids.shifts**2], grids.shifts
    rows, columns = grids.shapes[number // shifts**2]
    start = _reserve(number, rows * columns, store.ready, store.starts)
    blocks = store.features[start : start + rows * columns].reshape(rows, columns, FEATURES)
    ready = store.ready[start : start + rows * columns].reshape(rows, columns)
    zoom = np.exp(level[LOG_SIZE]) / OBJECT_PX
    left = level[LEFT] + (number % shifts * CELL / shifts - WINDOW_PX[0] / 2) * zoom
    top = level[TOP] + (number // shifts % shifts * CELL / shifts - WINDOW_PX[1] / 2) * zoom
    for y1, x1, y2, x2 in rectangles_over(_missing(corners, ready)):
        fill_blocks(rgb, left + x1 * CELL * zoom, top + y1 * CELL * zoom, zoom, blocks[y1:y2, x1:x2])
        ready[y1:y2, x1:x2] = True
    return store.features[start:].reshape(-1), columns


@kernel
def _own_blocks(rgb: Bytes, window: Floats) -> Shorts:
    """One window's features, flat and padded."""
    blocks, zoom = np.zeros((_DOWN + 1, _ACROSS, FEATURES), np.int16), np.exp(np.float64(window[2])) / OBJECT_PX
    left, top = window[0] - WINDOW_PX[0] / 2 * zoom, window[1] - WINDOW_PX[1] / 2 * zoom
    fill_blocks(rgb, left, top, zoom, blocks[:_DOWN, :_ACROSS])
    return blocks.reshape(-1)


@kernel
def _dot(weights: Shorts, features: Shorts, corner: int, columns: int) -> float:
    """The weighted sum of the window whose first block is `corner`, in a grid of `columns`."""
    total = np.int32(0)
    for k in range(_RUN):
        for row in range(_DOWN):
            feature = features[np.uint64((corner + row * columns) * FEATURES + k)]
            total = np.int32(total + np.int32(weights[row * _RUN + k]) * np.int32(feature))
    return float(total / (UNIT * _WEIGHT_UNIT))


@kernel
def _place(windows: Floats, grids: _Grids) -> tuple[Ints, Ints]:
    """Each window's grid (one past the last, if it fits none), and the row and column of its first block there."""
    levels, log_step, shifts, shapes = grids[:4]
    numbers, corners = np.full(len(windows), grids.total), np.zeros((len(windows), 2), np.int64)
    steps_per_px = OBJECT_PX * shifts / CELL / np.exp(levels[:, LOG_SIZE])
    for i in range(len(windows) if len(levels) else 0):
        k = min(max(int((windows[i, 2] - levels[0, LOG_SIZE]) / log_step + 0.5), 0), len(levels) - 1)
        x, y = (windows[i, 0] - levels[k, LEFT]) * steps_per_px[k], (windows[i, 1] - levels[k, TOP]) * steps_per_px[k]
        across, down = int(abs(x) + 0.5), int(abs(y) + 0.5)
        row, column = down // shifts, across // shifts
        near = max(abs(x - across), abs(y - down)) < _SLACK_PX * shifts / CELL
        inside = row + _DOWN <= shapes[k, 0] and column + _ACROSS <= shapes[k, 1]
        if near and inside and abs(windows[i, 2] - levels[k, LOG_SIZE]) < _SLACK_LOG:
            numbers[i] = (k * shifts + down % shifts) * shifts + across % shifts
            corners[i, 0], corners[i, 1] = row, column
    return numbers, corners


@kernel
def _reserve(number: int, size: int, ready: Mask, starts: Ints) -> int:
    """The first block of a grid in the store."""
    if starts[number] < 0:
        if starts[-1] + size > len(ready):
            starts[:-1], starts[-1] = -1, 0
        starts[number] = starts[-1]
        starts[-1] += size
        ready[starts[number] : starts[-1]] = False
    return int(starts[number])


@kernel
def _missing(corners: Ints, ready: Mask) -> Mask:
    """The blocks under the windows at `corners` (n, 2) that are not `ready`."""
    missing = np.zeros_like(ready)
    for i in range(len(corners)):
        for x in range(_ACROSS):
            missing[np.uint64(corners[i, 0]), np.uint64(corners[i, 1] + x)] = True
    # Those were the windows' top rows. Each column counts down the rows that it still owes.
    owed = np.zeros(ready.shape[1], np.int8)
    for y in range(corners[:, 0].min(), corners[:, 0].max() + _DOWN):
        line, done = missing[y], ready[y]
        for x in range(len(line)):
            owed[x] = _DOWN if line[x] else max(owed[x] - 1, 0)
            line[x] = (owed[x] > 0) & ~done[x]
    return missing
