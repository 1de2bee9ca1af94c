"""`respond` by a tiny convolutional network, which runs only on the tiles where windows land."""

import itertools
import math

import numpy as np

from detector.arrays import Floats, Ints, kernel
from detector.classifiers.network.blocks import BLOCK, CHANNELS, fill_blocks
from detector.classifiers.network.cells import CELL, CellNetwork
from detector.classifiers.network.tiles import OCTAVE, TILE, TILE_CELLS, corner_cell, layout_for, plan_pieces, tile_of
from detector.frame import Frame
from detector.seam import Responses

_MARGIN_X, _MARGIN_Y = 16, 24  # the context around a piece, in its pixels
_MOST_STRIP_TILES = 300
_NOTHING = -4.5  # the raw score of a window in which no cell sees anything
# How far a window may be from a cell's box for a loss of 1 in its raw score: in sizes, then in log size.
_NEAR_PLACE, _NEAR_SIZE = 0.4, 0.6


class Steering:
    def __init__(self, onnx: bytes, threads: int) -> None:
        self._network = CellNetwork(onnx, threads, (32 // BLOCK, 32 // BLOCK, CHANNELS))

    def prepare(self, frame: Frame, min_size: float) -> "SteeringScan":
        return SteeringScan(self._network, frame, min_size)


class SteeringScan:
    def __init__(self, network: CellNetwork, frame: Frame, min_size: float) -> None:
        self._network, self._frame = network, frame
        self._layout, count = layout_for(frame.width, frame.height, min_size)
        self._computed = np.zeros(count, np.bool_)
        self._cells = np.empty((count, TILE_CELLS, TILE_CELLS, 5), np.float32)

    def respond(self, windows: Floats) -> Responses:
        """A window's raw score is the logit of the best cell at its centre, less its distance from that cell's box."""
        pieces = plan_pieces(windows, self._layout, self._computed).tolist()
        # Pieces of one height go side by side, since each run has a fixed cost.
        for rows, alike in itertools.groupby(sorted(pieces, key=lambda piece: piece[4]), lambda piece: piece[4]):
            for strip in _strips(list(alike), rows):
                self._compute(strip, rows)
        return Responses(*_respond(windows, self._layout, self._cells))

    def _compute(self, strip: list[list[int]], rows: int) -> None:
        edges = [0, *itertools.accumulate((TILE * piece[3] + 2 * _MARGIN_X) // BLOCK for piece in strip)]
        blocks = np.empty(((TILE * rows + 2 * _MARGIN_Y) // BLOCK, edges[-1], CHANNELS), np.uint8)
        for (level, column, row, _, _), (start, stop) in zip(strip, itertools.pairwise(edges), strict=True):
            corner = TILE * column - _MARGIN_X, TILE * row - _MARGIN_Y
            fill_blocks(self._frame, int(self._layout[level, OCTAVE]), *corner, blocks, start, stop)
        _keep(self._network.cells(blocks), np.array(strip), self._layout, self._cells)


def _strips(pieces: list[list[int]], rows: int) -> list[list[list[int]]]:
    """`pieces` in groups that are few, and small enough for the cache."""
    strips, tiles = list[list[list[int]]](), math.inf
    for piece in pieces:
        if (tiles := tiles + piece[3] * rows) > _MOST_STRIP_TILES:
            strips.append([])
            tiles = piece[3] * rows
        strips[-1].append(piece)
    return strips


@kernel
def _keep(found: Floats, strip: Ints, layout: Ints, cells: Floats) -> None:
    """Copy the cells `found` in a strip, less its margins, into their tiles."""
    start = _MARGIN_X // CELL
    for level, first_column, first_row, columns, rows in strip:
        for row in range(rows * TILE_CELLS):
            for column in range(0, columns * TILE_CELLS, TILE_CELLS):
                tile = tile_of(layout, level, first_column * TILE_CELLS + column, first_row * TILE_CELLS + row)
                for across in range(TILE_CELLS):
                    for channel in range(5):
                        value = found[row + _MARGIN_Y // CELL, start + column + across, channel]
                        cells[tile, row % TILE_CELLS, across, channel] = value
        start += columns * TILE_CELLS + 2 * _MARGIN_X // CELL


@kernel
def _respond(windows: Floats, layout: Ints, cells: Floats) -> tuple[Floats, Floats]:
    responses, scores = np.zeros(len(windows), np.float32), np.full(len(windows), _NOTHING, np.float32)
    for i in range(len(windows)):
        x, y, log_size = windows[i, 0], windows[i, 1], windows[i, 2]
        level, first_column, first_row = corner_cell(layout, x, y, log_size)
        scale = 1 << layout[level, OCTAVE]
        for corner in range(4):
            column, row = first_column + corner % 2, first_row + corner // 2
            tile, down, across = tile_of(layout, level, column, row), row % TILE_CELLS, column % TILE_CELLS
            if cells[tile, down, across, 0] > scores[i]:
                logit, left, top, right, bottom = cells[tile, down, across]
                size = scale * max(left + right, top + bottom, 1.0)
                off_x = x - scale * ((column + 0.5) * CELL + (right - left) / 2)
                off_y = y - scale * ((row + 0.5) * CELL + (bottom - top) / 2)
                distance = (off_x**2 + off_y**2) / (_NEAR_PLACE * size) ** 2
                scores[i] = max(scores[i], logit - distance - ((log_size - np.log(size)) / _NEAR_SIZE) ** 2)
        if scores[i] > _NOTHING:
            responses[i] = 1 / (1 + np.exp(-scores[i]))
    return responses, scores
