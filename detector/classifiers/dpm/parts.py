"""The best place for one filter in each of many windows: first on projected cells, then whole where that is in doubt.

Neighbouring windows try the same places, so responses are remembered, for the last few rows that were used.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from detector.arrays import Floats, Ints, kernel
from detector.classifiers.dpm.features import Cells, Words
from detector.classifiers.dpm.filters import BAND, REACH, SPAN, Filter, respond_full, respond_projected
from detector.classifiers.dpm.star import MAX_COMPONENTS, MAX_PARTS
from detector.classifiers.lanes import LANE, LANES, Lanes, Pointer, address, bits, greatest, load, splat, where

Candidates = NDArray[np.uint16]
"""(n, SPAN): for each row of a part's moves, a bit for each column that is worth trying whole."""

_ROWS = 16  # remembered
_FILTERS = MAX_COMPONENTS * (MAX_PARTS + 1)
_WORST = -(2**31)


class Memo(NamedTuple):
    """For one level. A stamp tells which filter and row a response belongs to."""

    responses: Words  # (_ROWS, pitch), flat
    tile_stamps: Words  # (_ROWS / BAND, pitch / LANES), flat
    stamps: Words  # like `responses`, for those computed one at a time


@kernel
def new_memo(pitch: int) -> Memo:
    size = _ROWS * pitch
    tile_stamps, stamps = np.full(size // (BAND * LANES), -1, np.int32), np.full(size, -1, np.int32)
    return Memo(np.empty(size + LANES, np.int32), tile_stamps, stamps)


@kernel
def place_roots(root: Filter, cells: Cells, memo: Memo, corners: Words) -> Floats:
    """The projected scores of a root, which does not move, with its corner on each of `corners` (n, 2)."""
    scores, responses, stamps = (
        np.empty(len(corners), np.float32),
        address(memo.responses, 0),
        address(memo.tile_stamps, 0),
    )
    for i in range(len(corners)):
        row, column = corners[i, 0], corners[i, 1]
        if _claim(stamps, root.number, row // BAND, column // LANES, cells.pitch):
            _fill_tile(root, cells, responses, row // BAND * BAND, column // LANES * LANES, False)
        scores[i] = responses[row % _ROWS * cells.pitch + column] * root.gain
    return scores


@kernel
def place_roughly(
    part: Filter,
    cells: Cells,
    memo: Memo,
    corners: Words,
    least: Floats,
    alive: Ints,
    candidates: Candidates,
    is_plain: bool,
) -> Floats:
    """The best projected scores of a part, for roots at `corners[alive]`. Sets `candidates` for those above `least`.

    A plain DPM has no projections: it gets the whole scores here.
    """
    scores, responses, stamps = (
        np.empty(len(alive), np.float32),
        address(memo.responses, 0),
        address(memo.tile_stamps, 0),
    )
    across, within = load(part.costs, LANES, LANES), load(LANE, 0, LANES) < SPAN
    roots, chosen = address(corners, 0), address(candidates, 0)
    for k, i in enumerate(alive):
        top, left = roots[2 * i] + part.top - REACH, roots[2 * i + 1] + part.left - REACH
        for band in range(top // BAND, top // BAND + SPAN // BAND + 1):
            for tile in left // LANES, (left + SPAN - 1) // LANES:
                if _claim(stamps, part.number, band, tile, cells.pitch):
                    _fill_tile(part, cells, responses, band * BAND, tile * LANES, is_plain)
        peaks = splat(np.int32(_WORST), LANES)
        for y in range(SPAN):
            line = _line(responses, top + y, left, cells.pitch) - part.costs[y]
            peaks = where(line > peaks, line, peaks)
        best = greatest(where(within, peaks - across, _WORST))
        scores[k], bar = best * part.gain, across + (best if is_plain else best - part.doubt)
        if scores[k] > least[k]:
            for y in range(SPAN):
                line = _line(responses, top + y, left, cells.pitch) - part.costs[y]
                chosen[i * SPAN + y] = bits(line >= bar) & 2**SPAN - 1
    return scores


@kernel
def place_exactly(
    part: Filter, cells: Cells, memo: Memo, corners: Words, alive: Ints, candidates: Candidates
) -> tuple[Floats, Words]:
    """The best whole scores of a part among the `candidates` of the roots `alive`, and its corners (n, 2) there."""
    scores, places = np.empty(len(alive), np.float32), np.empty((len(alive), 2), np.int32)
    responses, stamps = address(memo.responses, 0), address(memo.stamps, 0)
    for k, i in enumerate(alive):
        top, left = corners[i, 0] + part.top - REACH, corners[i, 1] + part.left - REACH
        best, best_y, best_x = _WORST, 0, 0
        for y in range(SPAN):
            untried, stamp = np.int64(candidates[i, y]), (top + y) * _FILTERS + part.number
            while untried:
                x, untried = trailing_zeros(untried), untried & untried - 1
                at = (top + y) % _ROWS * cells.pitch + left + x
                if stamps[at] != stamp:
                    stamps[at], responses[at] = stamp, respond_full(part, cells, top + y, left + x)
                score = responses[at] - part.costs[y] - part.costs[LANES + x]
                if score > best:
                    best, best_y, best_x = score, y, x
        scores[k], places[k, 0], places[k, 1] = best * part.gain, top + best_y, left + best_x
    return scores, places


@kernel
def _line(responses: Pointer, row: int, column: int, pitch: int) -> Lanes:
    return load(responses, (row & _ROWS - 1) * pitch + column, LANES)


@kernel
def _claim(tile_stamps: Pointer, number: int, band: int, tile: int, pitch: int) -> bool:
    """Whether the tile has yet to be filled for the filter with that `number`."""
    at, stamp = band % (_ROWS // BAND) * (pitch // LANES) + tile, band * _FILTERS + number
    if tile_stamps[at] == stamp:
        return False
    tile_stamps[at] = stamp
    return True


@kernel
def _fill_tile(one: Filter, cells: Cells, responses: Pointer, row: int, column: int, is_plain: bool) -> None:
    out = address(responses, row % _ROWS * cells.pitch + column)
    if is_plain:
        for y in range(BAND):
            for x in range(LANES):
                out[y * cells.pitch + x] = respond_full(one, cells, row + y, column + x)
    else:
        respond_projected(one, cells, row, column, out)
