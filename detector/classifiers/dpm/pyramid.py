"""The feature pyramid of one picture, of which only the cells under the windows are ever computed.

Every model climbs the same ladder of cell sizes, ten levels an octave, so that all share one pyramid.
"""

import math
import weakref
from collections import deque
from contextlib import suppress
from typing import NamedTuple, Self

import cv2
import numpy as np

from detector.arrays import Bytes, Ints, Mask, kernel
from detector.classifiers.dpm.features import (
    FEATURES,
    OVERREAD,
    PLANES,
    Cells,
    Source,
    Words,
    aligned_bytes,
    fill_cells,
    fill_outside,
)
from detector.classifiers.lanes import LANES, Pointer, address
from detector.classifiers.patches import rectangles_over
from detector.frame import Frame
from detector.search.lattice import TooManyWindowsError

CELL_PX = 8  # of a root filter, in the pictures that it was trained on
OCTAVE = 10  # levels
NATIVE = 6 * OCTAVE  # the level whose cells have CELL_PX
LEVELS = 20 * OCTAVE
LEAST_CELLS = 5  # on a level's shorter side, as in the published detectors
PAD = 18  # cells around each level
MAX_CELLS = 4_000_000  # on one level

_TILE = 2  # cells are computed in squares of this side
# The store holds this many cells (88 MB), or the largest level if that is more. It starts afresh when it is full.
_CAPACITY = 2_000_000
_PICTURE_ROOM = 16 << 20  # bytes, so that a block can be used again for a larger picture
_OVERREAD_ROWS = 6  # filters run on whole tiles of positions, which may end past a level

# The memory of the last store to be let go: faulting fresh pages in costs a fifth of a particle search.
_spare_blocks: deque[Bytes] = deque(maxlen=1)


class Level(NamedTuple):
    source: Source
    cell_px: float
    rows: int  # cells of the picture
    columns: int
    height: int  # the same with padding, in whole tiles and vectors
    pitch: int


class Store(NamedTuple):
    pixels: Bytes  # the picture, and each halving of it
    height: int
    width: int
    full: Bytes
    projected: Words
    ready: Mask  # for each tile
    starts: Ints  # each level's first cell, or -1; then the number of cells in use


class Wishes(NamedTuple):
    """The tiles of a level that are about to be read."""

    tiles: Mask
    rows: Mask  # which rows of tiles have any, so that a few windows on a large level cost little; then False


class Pyramid:
    def __init__(self, rgb: Bytes) -> None:
        self._rgb = rgb
        self.store = _empty_store(rgb, _CAPACITY)

    @classmethod
    def of(cls, frame: Frame, lowest: int) -> Self:
        """The one that all models share on `frame`, with room for the levels from `lowest` up."""
        level = describe(frame.height, frame.width, lowest)
        if (cells := level.height * level.pitch) > MAX_CELLS:
            raise TooManyWindowsError(
                f"a DPM's parts need {cells:,} cells on one level of a {frame.width}x{frame.height} picture, "
                f"over the limit of {MAX_CELLS:,}: raise the min height"
            )
        pyramid, room = frame.shared("dpm", lambda: cls(frame.rgb)), cells + _OVERREAD_ROWS * level.pitch
        if room > len(pyramid.store.full) // FEATURES:
            pyramid.store = _empty_store(pyramid._rgb, room)
        return pyramid

    def cells_held(self) -> int:
        """How many cells are computed and in the store."""
        return int(self.store.ready[: self.store.starts[-1] // _TILE**2].sum()) * _TILE**2


def _empty_store(rgb: Bytes, capacity: int) -> Store:
    ends = np.cumsum([FEATURES * capacity, 4 * PLANES * capacity, capacity // _TILE**2, rgb.size * 4 // 3 + OVERREAD])
    block = _take_block(ends[-1])
    full, projected, ready, pixels = np.split(block, ends[:-1])
    weakref.finalize(full, _spare_blocks.append, block)
    _fill_octaves(rgb, pixels)
    starts = np.full(LEVELS + 1, -1)
    starts[-1] = 0
    return Store(pixels, rgb.shape[0], rgb.shape[1], full, projected.view(np.int32), ready.view(np.bool_), starts)


def _take_block(size: int) -> Bytes:
    with suppress(IndexError):
        if len(block := _spare_blocks.pop()) >= size:
            return block
    return aligned_bytes(size + _PICTURE_ROOM)


@kernel
def level_for(log_cell_px: float) -> int:
    """The lowest level whose cells are at least that large, so that windows that far apart miss none of them."""
    exact = NATIVE + OCTAVE * (log_cell_px - math.log(CELL_PX)) / math.log(2)
    return min(max(math.ceil(exact - 0.01), OCTAVE), LEVELS - 1)


def _fill_octaves(rgb: Bytes, pixels: Bytes) -> None:
    picture: Bytes = pixels[: rgb.size].reshape(len(rgb), -1, 3)
    used = rgb.size
    picture[:] = rgb
    while min(picture.shape[:2]) >= CELL_PX * LEAST_CELLS:
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        half = pixels[used : used + 3 * height * width].reshape(height, width, 3)
        cv2.resize(picture[: 2 * height, : 2 * width], (width, height), half, interpolation=cv2.INTER_AREA)
        picture, used = half, used + half.size


@kernel
def describe(height: int, width: int, number: int) -> Level:
    """Below NATIVE the cells have fewer pixels, and above it the picture is halved, as in the published detectors."""
    cell_px = CELL_PX * 2.0 ** ((number - NATIVE) / OCTAVE)
    rows, columns = int(height / cell_px + 0.5), int(width / cell_px + 0.5)
    octave, first = (number - NATIVE) // OCTAVE, 0
    for _ in range(octave):
        first, height, width = first + 3 * height * width, height // 2, width // 2
    side = CELL_PX >> min(max(-octave, 0), 2)
    source = Source(first, height, width, cell_px / (side << max(octave, 0)), side)
    return Level(source, cell_px, rows, columns, _padded(rows, _TILE), _padded(columns, LANES))


@kernel
def _padded(cells: int, multiple: int) -> int:
    return (cells + 2 * PAD + multiple - 1) // multiple * multiple


@kernel
def is_usable(level: Level) -> bool:
    return min(level.rows, level.columns) >= LEAST_CELLS


@kernel
def no_wishes(level: Level) -> Wishes:
    rows = level.height // _TILE
    return Wishes(np.zeros((rows, level.pitch // _TILE), np.bool_), np.zeros(rows + 1, np.bool_))


@kernel
def wish(wishes: Wishes, points: Words, down: int, across: int, rows: int, columns: int) -> None:
    """Add the tiles under a rectangle that starts `down` and `across` from each of `points` (n, 2), in cells."""
    tiles, i = wishes.tiles, 0
    while i < len(points):
        row, first, last = points[i, 0], points[i, 1], points[i, 1]
        # Neighbours in a row are marked at once.
        while i < len(points) and points[i, 0] == row and last <= points[i, 1] <= last + columns:
            last = points[i, 1]
            i += 1
        top, left, right = row + down, first + across, last + across
        for y in range(max(top, 0) // _TILE, min((top + rows - 1) // _TILE + 1, len(tiles))):
            wishes.rows[y] = True
            for x in range(max(left, 0) // _TILE, min((right + columns - 1) // _TILE + 1, tiles.shape[1])):
                tiles[np.uint64(y), np.uint64(x)] = True


@kernel
def complete(store: Store, number: int, level: Level, wishes: Wishes) -> None:
    """Compute what a level lacks of `wishes`, and clear them. This may push other levels out of the store."""
    start = _reserve(store, number, level)
    ready = store.ready[start // _TILE**2 :][: wishes.tiles.size].reshape(len(wishes.tiles), -1)
    cells, pixels, top = cells_of(store, number, level), address(store.pixels, 0), 0
    for y, is_wished in enumerate(wishes.rows):
        if is_wished:
            for x in range(ready.shape[1]):
                wishes.tiles[np.uint64(y), np.uint64(x)] &= ~ready[np.uint64(y), np.uint64(x)]
            continue
        if top < y:
            for y1, x1, y2, x2 in rectangles_over(wishes.tiles[top:y]):
                _fill(pixels, level, (top + y1) * _TILE, x1 * _TILE, (top + y2) * _TILE, x2 * _TILE, cells)
                ready[top + y1 : top + y2, x1:x2] = True
        top = y + 1


@kernel
def cells_of(store: Store, number: int, level: Level) -> Cells:
    """Those of the level last completed."""
    start = store.starts[number]
    return Cells(address(store.full, start * FEATURES), address(store.projected, start * PLANES), level.pitch)


@kernel
def _reserve(store: Store, number: int, level: Level) -> int:
    starts, size = store.starts, level.height * level.pitch
    if starts[number] < 0:
        if starts[-1] + size + _OVERREAD_ROWS * level.pitch > len(store.full) // FEATURES:
            starts[:-1], starts[-1] = -1, 0
        starts[number] = starts[-1]
        starts[-1] += size
        store.ready[starts[number] // _TILE**2 : starts[-1] // _TILE**2] = False
    return int(starts[number])


@kernel
def _fill(pixels: Pointer, level: Level, y1: int, x1: int, y2: int, x2: int, cells: Cells) -> None:
    """The picture's outermost cells count as outside it, since they lack neighbours to be normalised by."""
    top, bottom = max(y1, PAD + 1), min(y2, PAD + level.rows - 1)
    left, right = max(x1, PAD + 1), min(x2, PAD + level.columns - 1)
    for row in range(y1, y2):
        if top <= row < bottom and left < right:
            fill_outside(cells, row, x1, left)
            fill_outside(cells, row, right, x2)
        else:
            fill_outside(cells, row, x1, x2)
    if top < bottom and left < right:
        fill_cells(pixels, level.source, top - PAD, left - PAD, bottom - top, right - left, cells, PAD)
