"""The tiles in which the steering network's cells are computed, at each halving of a frame."""

import functools
import math

import numpy as np

from detector.arrays import Floats, Ints, Mask, kernel
from detector.classifiers.network.cells import CELL

TILE = 32  # pixels of its own octave
TILE_CELLS = TILE // CELL

# Columns of a layout, which has a row for each octave.
OCTAVE, FIRST, COLUMNS, ROWS = range(4)

# A window is read at the octave where its size is from this to twice this,
_LEAST_SHOWN = 26.0
# but no octave is computed only for windows that the next one shows at this size.
_LEAST_LEGIBLE = 17.0
_MOST_ROWS = 8  # of tiles in one piece, so that its features stay in the cache
_BRIDGED = 1  # a gap of this many tiles costs no more than the margins on both its sides


@functools.lru_cache(maxsize=64)
def layout_for(width: int, height: int, min_size: float) -> tuple[Ints, int]:
    """For each octave: its number, that of its first tile, and its columns and rows of tiles. Also the tile count."""
    first = max(math.floor(math.log2(min_size / _LEAST_LEGIBLE)), 0)
    last = max(math.floor(math.log2(max(width, height) / _LEAST_SHOWN)), first)
    rows, count = [], 0
    for octave in range(first, last + 1):
        across, down = (math.ceil(side / (TILE << octave)) for side in (width, height))
        rows.append([octave, count, across, down])
        count += across * down
    return np.array(rows, np.int64), count


@kernel
def corner_cell(layout: Ints, x: float, y: float, log_size: float) -> tuple[int, int, int]:
    """The row of `layout` for a window, and the column and row of the first of the 2x2 cells around its centre."""
    octave = int(max((log_size - math.log(_LEAST_SHOWN)) / math.log(2), 0.0))
    level = min(max(octave - layout[0, OCTAVE], 0), len(layout) - 1)
    per_px = 1 / (CELL << layout[level, OCTAVE])
    column = min(int(max(x * per_px - 0.5, 0.0)), layout[level, COLUMNS] * TILE_CELLS - 2)
    return level, column, min(int(max(y * per_px - 0.5, 0.0)), layout[level, ROWS] * TILE_CELLS - 2)


@kernel
def tile_of(layout: Ints, level: int, column: int, row: int) -> int:
    """The number of the tile that holds a cell."""
    return int(layout[level, FIRST] + row // TILE_CELLS * layout[level, COLUMNS] + column // TILE_CELLS)


@kernel
def plan_pieces(windows: Floats, layout: Ints, computed: Mask) -> Ints:
    """Rectangles that cover the tiles which `windows` need and are not yet `computed`, and marks them as computed.

    A piece is a row of: its level in `layout`, its first column and row of tiles, and its columns and rows of them.
    """
    wanted = np.zeros(len(computed), np.bool_)
    for i in range(len(windows)):
        level, column, row = corner_cell(layout, windows[i, 0], windows[i, 1], windows[i, 2])
        for corner in range(4):
            tile = tile_of(layout, level, column + corner % 2, row + corner // 2)
            wanted[tile] = not computed[tile]
    pieces, count = np.empty((wanted.sum(), 5), np.int64), 0
    for level, (_, first, columns, rows) in enumerate(layout):
        grid = wanted[first : first + columns * rows].reshape(rows, columns)
        done = computed[first : first + columns * rows].reshape(rows, columns)
        for row in range(rows):
            for column in range(columns):
                if grid[row, column]:
                    across, down = _grown(grid, column, row)
                    grid[row : row + down, column : column + across] = False
                    done[row : row + down, column : column + across] = True
                    pieces[count] = level, column, row, across, down
                    count += 1
    return pieces[:count]


@kernel
def _grown(wanted: Mask, column: int, row: int) -> tuple[int, int]:
    """From one wanted tile: along its row over small gaps, then down while at least half of a row is wanted."""
    across = down = 1
    while wanted[row, column + across : column + across + _BRIDGED + 1].any():
        across += 1
    while (
        down < min(_MOST_ROWS, len(wanted) - row) and 2 * wanted[row + down, column : column + across].sum() >= across
    ):
        down += 1
    return across, down
