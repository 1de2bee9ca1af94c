"""Channel features: Y, U, V, gradient magnitude and six orientations, in smoothed cells.

Level 0 has cells of 2 pixels; each octave of levels doubles them. A level's gradients come from the picture at twice
its cell resolution. Sizes between levels are approximated by scaling the look-ups instead of the picture, after
Dollár, Belongie and Perona (2010). Bands of rows are computed when a window first touches them.
"""

import functools
import math
from typing import NamedTuple, cast

import cv2
import numpy as np

from detector.arrays import Bytes, Floats, Ints, Mask, kernel
from detector.frame import Frame

CHANNELS = 10
PAD = 14  # cells repeated around each level, for windows that overhang the frame
MIN_CELLS = 16  # a smaller level is extended, so that any window fits
BAND = 8  # rows computed together
LOWEST_OCTAVE = -2

# Columns of `Layout.levels`.
CELL_PX, COLUMNS, ROWS, FIRST_ROW = range(4)

_ORIENTATIONS = 6
_ANGLES = np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_RING = 8
_SOURCES = ((0, 2), (0, 1), (1, 1), (2, 1))  # planes, and their samples across a cell: for gradients, Y, U and V


class Layout(NamedTuple):
    """Where the levels lie in one array (rows, CHANNELS, stride). One stride for all lets them share look-up tables."""

    levels: Floats  # a row each; FIRST_ROW is that of its padding, at the start of a band
    lowest: int  # the number of the first level
    rows: int
    stride: int


@functools.lru_cache(maxsize=64)
def layout_for(width: int, height: int, per_octave: int, lowest: int) -> Layout:
    levels: list[list[float]] = []
    total = 0
    while len(levels) == 0 or max(width, height) > 8 * levels[-1][CELL_PX]:
        cell_px = 2 * 2 ** ((lowest + len(levels)) / per_octave)
        columns, rows = max(math.ceil(width / cell_px), MIN_CELLS), max(math.ceil(height / cell_px), MIN_CELLS)
        levels.append([cell_px, columns, rows, total])
        total += math.ceil((rows + 2 * PAD) / BAND) * BAND
    # An odd number of cache lines keeps a column of cells from falling into a few cache sets.
    lines = math.ceil((levels[0][COLUMNS] + 2 * PAD + 16) / 64) | 1
    return Layout(np.array(levels, np.float32), lowest, total, 64 * lines)


class Channels:
    """The channels of one frame, from level `lowest` up. The frame keeps them, so they must not keep the frame."""

    def __init__(self, frame: Frame, per_octave: int, lowest: int) -> None:
        self._per_octave = per_octave
        self.layout = layout_for(frame.width, frame.height, per_octave, lowest)
        self.cells: Bytes = np.empty((self.layout.rows, CHANNELS, self.layout.stride), np.uint8)
        self._ready: Mask = np.zeros(self.layout.rows // BAND, np.bool_)
        self._sources: dict[int, list[Bytes]] = {}

    def require(self, frame: Frame, wanted: Mask) -> None:
        """Compute those of the `wanted` bands that are not there yet."""
        for level, start, stop in _missing_spans(wanted, self._ready, self.layout.levels).tolist():
            _, columns, rows, first_row = map(int, self.layout.levels[level].tolist())
            if level not in self._sources:
                self._sources[level] = [self._resample(frame, level, *source) for source in _SOURCES]
            fine, y, u, v = self._sources[level]
            _fill(fine, y, u, v, columns, rows, self.cells[first_row:], start, stop)

    def _resample(self, frame: Frame, level: int, plane: int, per_cell: int) -> Bytes:
        """A plane with `per_cell` samples across each cell. It may fall short of the last cell by one sample."""
        octaves = (self.layout.lowest + level) / self._per_octave + 2 - per_cell
        octave = max(math.floor(octaves), min(plane, 1))
        source = frame.plane(plane, octave)
        if octave == octaves:
            return source
        zoom = 2 ** (octave - octaves)
        if min(source.shape) * zoom < 1:
            return source
        return cast(Bytes, cv2.resize(source, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR))


@kernel
def _missing_spans(wanted: Mask, ready: Mask, levels: Floats) -> Ints:
    """Rows (level, first padded row, end) for each run of wanted bands that are not ready. Marks them ready."""
    spans, count = np.empty((len(wanted), 3), np.int64), 0
    for level in range(len(levels)):
        first = int(levels[level, FIRST_ROW]) // BAND
        for band in range((int(levels[level, ROWS]) + 2 * PAD + BAND - 1) // BAND):
            if wanted[first + band] and not ready[first + band]:
                ready[first + band] = True
                if count == 0 or spans[count - 1, 0] != level or spans[count - 1, 2] != band * BAND:
                    spans[count, 0], spans[count, 1] = level, band * BAND
                    count += 1
                spans[count - 1, 2] = (band + 1) * BAND
    return spans[:count]


@kernel
def _fill(
    fine: Bytes, y: Bytes, u: Bytes, v: Bytes, columns: int, rows: int, out: Bytes, start: int, stop: int
) -> None:
    """Rows `start` to `stop` of one padded level.

    Loops run over flat, aligned float rows of one length, which is what the compiler vectorises. Raw cell rows wait
    in a ring until the two rows below them exist.
    """
    width = (columns + 15) // 16 * 16
    lines = np.zeros((4, 2 * width + 16), np.float32)
    gradients = np.empty((3, 4 * width), np.float32)
    ring = np.zeros((_RING, CHANNELS, width + 16), np.float32)
    column_sums, gain = np.zeros(width + 16, np.float32), np.empty(width, np.float32)
    first, last = min(max(start - PAD, 0), rows - 1), min(max(stop - 1 - PAD, 0), rows - 1)
    for row in range(first - 2, last + 3):
        source, raw = min(max(row, 0), rows - 1), ring[row % _RING]
        for line in range(4):
            _widen(fine, 2 * source - 1 + line, lines[line], 1, 2 * columns + 1)
        _differentiate(lines, width, gradients)
        _bin(gradients, width, raw)
        _widen(y, source, raw[0], 2, columns + 2)
        _widen(u, source, raw[1], 2, columns + 2)
        _widen(v, source, raw[2], 2, columns + 2)
        for channel in range(3, CHANNELS):
            raw[channel, 0] = raw[channel, 1] = raw[channel, 2]
            raw[channel, columns + 2] = raw[channel, columns + 3] = raw[channel, columns + 1]
        if row - 2 >= first:
            target = min(max(row - 2 + PAD, start), stop - 1)
            _normalise(ring, row - 2, width, column_sums, gain)
            _smooth(ring, row - 2, width, columns, column_sums, gain, out[target])
    for padding in range(start, stop):
        nearest = min(max(min(max(padding, first + PAD), last + PAD), start), stop - 1)
        if nearest != padding:
            for channel in range(CHANNELS):
                _copy(out[nearest, channel], out[padding, channel], columns + 2 * PAD)


@kernel
def _copy(source: Bytes, target: Bytes, count: int) -> None:
    for x in range(count):
        target[x] = source[x]


@kernel
def _widen(plane: Bytes, row: int, line: Floats, margin: int, length: int) -> None:
    """One row of `plane` as floats at line[margin:][:length], with edge samples repeated outside the plane."""
    source, inner = plane[min(max(row, 0), len(plane) - 1)], line[margin:]
    count = min(len(source), length)
    for x in range(count):
        inner[x] = source[x]
    for x in range(count, length):
        inner[x] = source[count - 1]
    for x in range(margin):
        line[x] = source[0]


@kernel
def _differentiate(lines: Floats, width: int, gradients: Floats) -> None:
    """dx, dy and magnitude of the two middle `lines`, one after the other."""
    for half in range(2):
        above, middle, below = lines[half], lines[half + 1], lines[half + 2]
        dx, dy = gradients[0, 2 * width * half :], gradients[1, 2 * width * half :]
        for x in range(2 * width):
            dx[x] = middle[x + 2] - middle[x]
        for x in range(2 * width):
            dy[x] = below[x + 1] - above[x + 1]
    dx, dy, magnitude = gradients[0], gradients[1], gradients[2]
    for x in range(4 * width):
        magnitude[x] = np.sqrt(dx[x] * dx[x] + dy[x] * dy[x])


@kernel
def _bin(gradients: Floats, width: int, raw: Floats) -> None:
    """Sum each cell's four pixels. A gradient votes for the orientations within 30° of it, by how well it aligns."""
    dx, dy, size = gradients[0], gradients[1], gradients[2]
    dx2, dy2, size2 = dx[2 * width :], dy[2 * width :], size[2 * width :]
    cell = raw[3, 2:]
    for x in range(width):
        cell[x] = size[2 * x] + size[2 * x + 1] + size2[2 * x] + size2[2 * x + 1]
    zero, reach = np.float32(0), _COSINES[1]
    votes = np.empty(2 * width, np.float32)
    for k in range(_ORIENTATIONS):
        cosine, sine, cell = _COSINES[k], _SINES[k], raw[4 + k, 2:]
        for x in range(2 * width):
            upper = abs(dx[x] * cosine + dy[x] * sine) - reach * size[x]
            lower = abs(dx2[x] * cosine + dy2[x] * sine) - reach * size2[x]
            votes[x] = (upper if upper > zero else zero) + (lower if lower > zero else zero)
        for x in range(width):
            cell[x] = votes[2 * x] + votes[2 * x + 1]


@kernel
def _normalise(ring: Floats, row: int, width: int, sums: Floats, gain: Floats) -> None:
    """`gain` is the reciprocal of the magnitude in the 5x5 cells around, with a floor that keeps noise small."""
    a, b, c = ring[(row - 2) % _RING, 3], ring[(row - 1) % _RING, 3], ring[row % _RING, 3]
    d, e = ring[(row + 1) % _RING, 3], ring[(row + 2) % _RING, 3]
    for x in range(width + 16):
        sums[x] = a[x] + b[x] + c[x] + d[x] + e[x]
    for x in range(width):
        gain[x] = np.float32(1) / (sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3] + sums[x + 4] + np.float32(500))


@kernel
def _smooth(ring: Floats, row: int, width: int, columns: int, sums: Floats, gain: Floats, out: Bytes) -> None:
    """Filter by [1 2 1] both ways, scale each channel to fill a byte, and pad the row."""
    zero, two, top = np.float32(0), np.float32(2), np.float32(255)
    for channel in range(CHANNELS):
        a, b, c = ring[(row - 1) % _RING, channel], ring[row % _RING, channel], ring[(row + 1) % _RING, channel]
        for x in range(width + 16):
            sums[x] = a[x] + two * b[x] + c[x]
        padded = out[channel]
        cells = padded[PAD:]
        if channel < 3:
            scale, offset = (np.float32(1 / 16), zero) if channel == 0 else (np.float32(3 / 16), np.float32(-256))
            for x in range(width):
                value = (sums[x + 1] + two * sums[x + 2] + sums[x + 3]) * scale + offset
                value = value if value > zero else zero
                cells[x] = np.int32(value if value < top else top)
        else:
            scale = np.float32(150 if channel == 3 else 2200)
            for x in range(width):
                value = (sums[x + 1] + two * sums[x + 2] + sums[x + 3]) * scale * gain[x]
                cells[x] = np.int32(value if value < top else top)
        left, right, beyond = cells[0], cells[columns - 1], cells[columns:]
        for x in range(PAD):
            padded[x], beyond[x] = left, right
