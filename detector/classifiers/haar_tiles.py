"""Runs a Haar cascade on any set of windows, a tile of the pyramid at a time.

A tile's integral images are made only round the windows asked about, and stay in cache. Windows that lie within
`LANES` pixels of each other in one row go through the cascade together, for the price of one.
"""

import functools
import math
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from detector.arrays import Bytes, Doubles, Floats, Ints, kernel
from detector.classifiers.haar_cascade import RECTS, Cascade
from detector.classifiers.haar_lanes import LANES, Lanes, box_sums, filled, if_less, less_bits, load, square_root, store
from detector.frame import Frame
from detector.seam import Responses
from detector.search.lattice import LOG_SIZE, Lattice

_TILE = 64  # windows along each side: a row of them is the bits of one word
_RESULT_STRIDE = _TILE + LANES
_LEAST_DEVIATION = 10  # of a window's pixels. OpenCV rejects anything flatter, whose noise would pass for features

_NODE = np.dtype(
    [
        ("corners", "u4", (RECTS, 4)),  # from a window's first entry in the integrals
        ("weights", "f4", RECTS),
        ("threshold", "f4"),
        ("leaves", "f4", 2),
        ("place", "u4"),
        ("children", "u4", 2),
        ("has_third", "?"),
        ("is_stump", "?"),
    ],
    align=True,
)
Words = NDArray[np.int32]


class _Program(NamedTuple):
    """A cascade laid out for a tile's integrals: the upright one, then that of squares, then any tilted one."""

    nodes: NDArray[Any]
    ends: Ints
    floors: Floats
    width: int
    height: int
    stride: int
    plane: int  # entries in one integral
    has_tilted: bool
    tree_size: int


@functools.lru_cache(maxsize=32)
def _program(cascade: Cascade) -> _Program:
    width, height = cascade.window.tolist()
    stride = _TILE + width + LANES
    plane = stride * (_TILE + height)
    nodes = np.zeros(len(cascade.places), _NODE)
    nodes["corners"] = cascade.corners() @ (1, stride) + 2 * plane * cascade.tilted[:, None, None]
    nodes["weights"], nodes["threshold"], nodes["leaves"] = cascade.weights, cascade.thresholds, cascade.leaves
    nodes["place"], nodes["children"] = cascade.places, cascade.children
    nodes["has_third"] = cascade.weights[:, 2] != 0
    nodes["is_stump"] = (cascade.places == 0) & ~cascade.children.any(axis=1)
    # Stumps of one kind go together within a stage, so that the processor foresees each branch.
    stages = np.searchsorted(cascade.ends, np.arange(len(nodes)), side="right")
    nodes = nodes[np.lexsort((nodes["is_stump"] * (1 + nodes["has_third"]), stages))]
    has_tilted, tree_size = bool(cascade.tilted.any()), int(cascade.places.max()) + 1
    return _Program(nodes, cascade.ends, cascade.floors, width, height, stride, plane, has_tilted, tree_size)


class Pyramid:
    """One frame's grey levels, on which the lattice's windows have the cascade's size. Each is made on first use."""

    def __init__(self, frame: Frame, lattice: Lattice, cascade: Cascade) -> None:
        self._frame, self._lattice, self._program = frame, lattice, _program(cascade)
        self._zooms = cascade.window.max() / np.exp(lattice.levels[:, LOG_SIZE])
        # The last column and row at which a window starts, on each level.
        self._lasts = (np.outer(self._zooms, (frame.width, frame.height)) + 1e-5).astype(int) - cascade.window
        self._lasts = np.maximum(self._lasts, 0)
        self._first_tiles = np.append(0, np.cumsum((self._lasts // _TILE + 1).prod(axis=1)))

    def respond(self, windows: Floats) -> Responses:
        """R is the share of stages passed (equation 2).

        The raw score is the margin in the last stage for a window that passes all, or else minus those left.
        """
        responses = Responses(np.empty(len(windows), np.float32), np.empty(len(windows), np.float32))
        if not len(windows):
            return responses
        program, lattice, firsts = self._program, self._lattice, self._first_tiles
        geometry = lattice.levels[0, LOG_SIZE], lattice.log_step, program.width, program.height
        heads, links, cells, used = _file_by_tile(windows, self._zooms, self._lasts, firsts, *geometry)
        for k in np.flatnonzero(used).tolist():
            tiles = heads[firsts[k] : firsts[k + 1]].reshape(self._lasts[k, 1] // _TILE + 1, -1)
            _run_level(self._level(k), tiles, links, cells, *responses, *program)
        return responses

    def _level(self, k: int) -> Bytes:
        zoom = float(self._zooms[k])
        level = _zoomed(self._frame, round(zoom, 9))
        if (level.shape[::-1] < self._lasts[k] + (self._program.width, self._program.height)).any():
            raise ValueError("the profile's windows do not fit the picture")
        return level


def _zoomed(frame: Frame, zoom: float) -> Bytes:
    """Bilinear, from a level at most twice as large, so that every pixel counts."""
    if zoom == 1:
        return frame.grey
    larger = min(2.0 ** math.floor(math.log2(zoom) + 1), 1.0)
    ratio = zoom / larger

    def resize() -> Bytes:
        return cast(Bytes, cv2.resize(_zoomed(frame, larger), None, fx=ratio, fy=ratio))

    return frame.shared(("grey", zoom), resize)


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
) -> tuple[Words, Words, NDArray[np.uint16], NDArray[np.bool_]]:
    """Linked lists: each tile's first window and each window's next, or -1. Then their cells, and the levels used."""
    heads, links = np.full(first_tiles[-1], -1, np.int32), np.empty(len(windows), np.int32)
    cells, used = np.empty(len(windows), np.uint16), np.zeros(len(zooms), np.bool_)
    log_size, zoom, last_x, last_y, first, across = np.float32(np.nan), 0.0, 0, 0, 0, 0
    for i in range(len(windows)):
        if windows[i, 2] != log_size:
            log_size = windows[i, 2]
            k = min(max(int((log_size - least_log_size) / log_step + 0.5), 0), len(zooms) - 1)
            zoom, last_x, last_y, first = zooms[k], lasts[k, 0], lasts[k, 1], first_tiles[k]
            across, used[k] = last_x // _TILE + 1, True
        x = min(max(int(windows[i, 0] * zoom - (width - 1) / 2), 0), last_x)
        y = min(max(int(windows[i, 1] * zoom - (height - 1) / 2), 0), last_y)
        tile = np.uint64(first + y // _TILE * across + x // _TILE)
        links[i], cells[i] = heads[tile], y % _TILE * _TILE + x % _TILE
        heads[tile] = i
    return heads, links, cells, used


@kernel
def _run_level(
    level: Bytes,
    heads: Words,
    links: Words,
    cells: NDArray[np.uint16],
    response: Floats,
    scores: Floats,
    nodes: NDArray[Any],
    ends: Ints,
    floors: Floats,
    width: int,
    height: int,
    stride: int,
    plane: int,
    has_tilted: bool,
    tree_size: int,
) -> None:
    """Fill in `response` and `scores` for the windows listed under `heads` (rows of tiles, columns)."""
    integrals, reach = np.empty(3 * plane, np.int32), np.empty(tree_size * LANES, np.float32)
    wanted, results = np.empty(_TILE, np.uint64), np.empty(_TILE * _RESULT_STRIDE, np.float32)
    packs = np.empty((_TILE * _TILE // LANES, 3), np.int64)
    for tile_y, tile_x in np.ndindex(heads.shape):
        if heads[tile_y, tile_x] < 0:
            continue
        left, top, right, bottom = _mark(heads[tile_y, tile_x], links, cells, wanted)
        x, y = tile_x * _TILE + left, tile_y * _TILE + top
        columns, rows = right - left + width, bottom - top + height
        _integrate(level, x, y, columns, rows, integrals, stride, plane)
        if has_tilted:
            _integrate_tilted(level[y : y + rows, x : x + columns], integrals[2 * plane :].reshape(-1, stride))
        count = _pack(wanted, left, top, stride, packs)
        _run_packs(packs[:count], integrals, nodes, ends, floors, width, height, stride, plane, reach, results)
        _collect(heads[tile_y, tile_x], links, cells, results, len(ends), response, scores)


@kernel
def _mark(i: int, links: Words, cells: NDArray[np.uint16], wanted: NDArray[np.uint64]) -> tuple[int, int, int, int]:
    """Set a bit of `wanted` for each window listed from `i`. Returns the first and last column and row of them."""
    wanted[:] = 0
    while i >= 0:
        cell = np.uint64(cells[np.uint64(i)])
        wanted[cell // np.uint64(_TILE)] |= np.uint64(1) << cell % np.uint64(_TILE)
        i = links[np.uint64(i)]
    columns, rows = np.uint64(0), np.uint64(0)
    for row in range(_TILE):
        columns |= wanted[row]
        rows |= np.uint64(wanted[row] != 0) << np.uint64(row)
    left, top = np.int64(trailing_zeros(columns)), np.int64(trailing_zeros(rows))
    return left, top, _TILE - 1 - np.int64(leading_zeros(columns)), _TILE - 1 - np.int64(leading_zeros(rows))


@kernel
def _pack(wanted: NDArray[np.uint64], left: int, top: int, stride: int, packs: Ints) -> int:
    """Cover `wanted` with runs of `LANES` windows: each one's start in the integrals, in the results, and its bits."""
    count = 0
    for row in range(_TILE):
        bits = wanted[row]
        while bits:
            column = np.int64(trailing_zeros(bits))
            lanes = (bits >> np.uint64(column)) & np.uint64(2**LANES - 1)
            bits ^= lanes << np.uint64(column)
            packs[count] = (row - top) * stride + column - left, row * _RESULT_STRIDE + column, np.int64(lanes)
            count += 1
    return count


@kernel
def _collect(
    i: int, links: Words, cells: NDArray[np.uint16], results: Floats, stages: int, response: Floats, scores: Floats
) -> None:
    while i >= 0:
        at = np.uint64(i)
        cell = np.uint64(cells[at])
        scores[at] = raw = results[cell + cell // np.uint64(_TILE) * np.uint64(LANES)]
        # Equation 2: R(w) = P / L
        response[at] = np.float32(1) + min(raw, np.float32(0)) / np.float32(stages)
        i = links[at]


@kernel
def _integrate(
    level: Bytes, x: int, y: int, columns: int, rows: int, integrals: Words, stride: int, plane: int
) -> None:
    """The integrals of a region's pixels and of their squares."""
    integrals[: columns + 1] = 0
    integrals[plane : plane + columns + 1] = 0
    for row in range(rows):
        above, here, total, squares = np.uint64(row * stride + 1), np.uint64((row + 1) * stride + 1), 0, 0
        integrals[(row + 1) * stride] = integrals[plane + (row + 1) * stride] = 0
        for column in range(np.uint64(columns)):
            pixel = np.int64(level[np.uint64(y + row), np.uint64(x) + column])
            total += pixel
            squares += pixel * pixel
            integrals[here + column] = integrals[above + column] + total
            integrals[np.uint64(plane) + here + column] = integrals[np.uint64(plane) + above + column] + squares


@kernel
def _integrate_tilted(pixels: Bytes, integral: Words) -> None:
    """Entry (y, x) sums the quarter plane that opens upwards from pixel (y - 1, x - 1), as OpenCV's does."""
    rows, columns = pixels.shape
    falling, rising = np.zeros((2, rows + columns + 1), np.int32)  # each diagonal's sum so far
    integral[0, : columns + 1] = 0
    for y in range(rows):
        integral[y + 1, 0] = integral[y, 0] + rising[y]
        for x in range(columns):
            falling[x - y + rows] += pixels[y, x]
            integral[y + 1, x + 1] = integral[y, x + 1] + falling[x - y + rows] + rising[x + y + 1]
            rising[x + y + 1] += pixels[y, x]


@kernel
def _contrast(integrals: Words, start: int, width: int, height: int, stride: int, plane: int) -> Lanes:
    """Area times standard deviation, inside a border of one pixel; 0 for a window that is too flat."""
    area, a, b = (width - 2) * (height - 2), stride + 1, stride + width - 1
    c, d = a + (height - 2) * stride, b + (height - 2) * stride
    total = box_sums(integrals, start, a, b, c, d)
    squared = box_sums(integrals, start + plane, a, b, c, d) * area - total * total
    return square_root(if_less((_LEAST_DEVIATION * area) ** 2, squared, squared, 0))


@kernel
def _run_packs(
    packs: Ints,
    integrals: Words,
    nodes: NDArray[Any],
    ends: Ints,
    floors: Floats,
    width: int,
    height: int,
    stride: int,
    plane: int,
    reach: Floats,
    results: Floats,
) -> None:
    """Store the raw scores of each pack's windows. A pack leaves the cascade with the last of those that it wants."""
    for p in range(len(packs)):
        start, wanted = packs[p, 0], np.uint64(packs[p, 2])
        contrast = _contrast(integrals, start, width, height, stride, plane)
        alive, score, margin, first = if_less(0, contrast, 1, 0), filled(-len(ends)), filled(0), 0
        for stage in range(len(ends)):
            if not less_bits(0, alive) & wanted:
                break
            margin = filled(-floors[stage])
            for n in range(np.uint64(first), np.uint64(ends[stage])):
                # Written out, since a call here would count references to the arrays and cost five times the node.
                node = nodes[n]
                at, weights = node.corners, node.weights
                feature = box_sums(integrals, start, at[0, 0], at[0, 1], at[0, 2], at[0, 3]) * weights[0]
                feature = feature + box_sums(integrals, start, at[1, 0], at[1, 1], at[1, 2], at[1, 3]) * weights[1]
                if node.has_third:
                    feature = feature + box_sums(integrals, start, at[2, 0], at[2, 1], at[2, 2], at[2, 3]) * weights[2]
                limit = contrast * node.threshold
                vote = if_less(feature, limit, node.leaves[0], node.leaves[1])
                if not node.is_stump:
                    # Lanes part ways in a tree, so every node is computed, and counts for the lanes that reach it.
                    here = load(reach, node.place * LANES) if node.place else filled(1)
                    store(reach, node.children[0] * LANES, if_less(feature, limit, here, 0))
                    store(reach, node.children[1] * LANES, if_less(feature, limit, 0, here))
                    vote = vote * here
                margin = margin + vote
            alive = if_less(margin, 0, 0, alive)
            score, first = score + alive, ends[stage]
        store(results, packs[p, 1], if_less(score, 0, score, margin))
