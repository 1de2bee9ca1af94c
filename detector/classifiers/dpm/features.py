"""Felzenszwalb's HOG (Felzenszwalb, Girshick, McAllester and Ramanan, 2010, section 6), for any rectangle of cells.

A cell has 18 signed orientations, 9 unsigned ones, 4 gradient energies, and a feature that is 1 outside the picture.
It is kept twice: whole, in 32 bytes, and projected on `BASIS`, in planes that hold two 16-bit components each.
No resized picture is ever stored: rows are resampled as they are needed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, Floats, kernel
from detector.classifiers.lanes import (
    LANE,
    LANES,
    Lanes,
    Pointer,
    absolute,
    address,
    convert,
    every_other,
    interleave,
    load,
    scratch,
    splat,
    sqrt,
    store,
    view,
    where,
)

Words = NDArray[np.int32]

BINS = 18
ORIENTATIONS = BINS + BINS // 2
FEATURES = 32
UNIT = 255  # a feature of 1, in fixed point
PLANES = 3
OVERREAD = 64  # bytes past a picture's end that are loaded, though never used

_CLIP = 0.2
_EPSILON = 1e-4
_ENERGY_GAIN = 0.2357  # 1 / sqrt(BINS)
_TANGENTS = np.tan(np.radians([10, 30, 50, 70])).astype(np.float32)  # of the bins' borders in a quadrant

# Work goes down strips that stay in the processor's first cache. A square lies between the centres of four cells, and
# n cells need n + 3 squares across, since each is normalised by its neighbours.
_SQUARES = 48
_ROW = _SQUARES + LANES  # of histograms or squares
_LINE = 8 * _SQUARES + 2 * LANES  # of pixels
_HISTOGRAMS = (BINS + 1) * _ROW  # a row of cells: each bin, then the energy
# The sizes of scratch arrays, which must be constants.
_LINE_BYTES, _LINES, _VOTES = 8 * _LINE, 9 * _LINE, 4 * BINS * _ROW
_HISTOGRAM_ROWS, _FEATURE_LANES = 4 * _HISTOGRAMS + LANES, FEATURES * LANES


def _principal_components() -> Floats:
    """Turning a picture shifts its histograms round, so their principal components are the lowest harmonics."""
    angles = np.radians(20 * np.arange(ORIENTATIONS))
    waves = [np.cos(0 * angles), np.cos(2 * angles), np.sin(2 * angles), np.cos(4 * angles), np.sin(4 * angles)]
    basis = np.zeros((2 * PLANES, FEATURES))
    # An unsigned bin is two signed ones, less what clipping takes. The energies follow the sum of all bins.
    basis[:-1, :ORIENTATIONS] = np.array(waves) * np.where(np.arange(ORIENTATIONS) < BINS, 1, 1.6)
    basis[0, ORIENTATIONS:-1] = BINS / 2 * _ENERGY_GAIN
    basis[-1, -1] = 1
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True), np.float32)


BASIS = _principal_components()
"""(6, FEATURES), orthonormal: five components, and the feature for outside the picture."""


def _corner_weights(side: int) -> Floats:
    """(8, 8, 2, 2): the shares of each pixel of a square for the upper and lower, left and right cells."""
    fractions = (np.arange(8) + 0.5) / side
    shares = np.stack([1 - fractions, fractions], axis=1)
    return np.ascontiguousarray(np.einsum("yi,xj->yxij", shares, shares), np.float32)


_CORNERS = np.stack([_corner_weights(side) for side in (2, 4, 8)])


class Source(NamedTuple):
    """An RGB picture within an array of bytes, and how cells lie on it."""

    first: int  # byte
    height: int
    width: int
    zoom: float  # its pixels to one resampled pixel: under 2
    side: int  # resampled pixels to a cell: 2, 4 or 8


class Cells(NamedTuple):
    """Rows of `pitch` cells, flat."""

    full: Pointer  # by row, column and feature
    projected: Pointer  # by row, plane and column
    pitch: int


class _Taps(NamedTuple):
    """How to resample a row, and room to do it in."""

    width: int
    offsets: Pointer  # of each pixel's left neighbour in a source row
    fractions: Pointer  # of the way to its right neighbour
    blended: Pointer  # the bytes that are needed, between two source rows
    pairs: Pointer  # eight bytes for each pixel, which hold both neighbours


def aligned_bytes(count: int) -> Bytes:
    """Uninitialised, from the start of a cache line: a vector across two lines takes twice as long to load."""
    block = np.empty(count + 64, np.uint8)
    return block[-block.ctypes.data % 64 :][:count]


@kernel
def fill_cells(
    pixels: Pointer, source: Source, top: int, left: int, rows: int, columns: int, cells: Cells, pad: int
) -> None:
    """Compute a rectangle of the picture's cells. The picture's cell (0, 0) is row and column `pad` of `cells`."""
    strips = (columns + _SQUARES - 4) // (_SQUARES - 3)
    for strip in range(strips):
        start, stop = left + columns * strip // strips, left + columns * (strip + 1) // strips
        _fill_strip(pixels, source, top, start, rows, stop - start, cells, pad)


@kernel
def fill_outside(cells: Cells, row: int, start: int, stop: int) -> None:
    """Make a run of `cells` those of outside the picture."""
    outside = where(load(LANE, 0, 8) == 7, splat(np.int32(UNIT), 8) << 24, 0)
    for column in range(start, stop):
        store(cells.full, (row * cells.pitch + column) * FEATURES, outside)
        for plane in range(PLANES):
            pair = splat(np.int32((UNIT << 16) * (plane == PLANES - 1)), 1)
            store(cells.projected, (row * PLANES + plane) * cells.pitch + column, pair)


@kernel
def _fill_strip(
    pixels: Pointer, source: Source, top: int, left: int, rows: int, columns: int, cells: Cells, pad: int
) -> None:
    """Go down a line of pixels at a time. Three lines give gradients, and three rows of histograms give features."""
    side, squares = source.side, columns + 3
    first_y, first_x = (top - 2) * side + side // 2 - 1, (left - 2) * side + side // 2 - 1
    offsets, fractions = scratch(_LINE, np.int32), scratch(_LINE, np.float32)
    taps = _Taps(squares * side + 2, offsets, fractions, scratch(_LINE_BYTES, np.uint8), scratch(_LINE_BYTES, np.uint8))
    lines, magnitudes, bins = scratch(_LINES, np.float32), scratch(_LINE, np.float32), scratch(_LINE, np.int32)
    votes, histograms = scratch(_VOTES, np.float32), scratch(_HISTOGRAM_ROWS, np.float32)
    features, corners = scratch(_FEATURE_LANES, np.float32), address(_CORNERS, side // 4 * 4 * 8 * 8)
    for x in range(taps.width):
        column, fractions[x] = _tap(first_x + x, source.zoom, source.width)
        offsets[x] = 3 * column
    for y in range(2):
        _resample(pixels, source, first_y + y, taps, lines, 3 * y * _LINE)
    for row in range(rows + 3):
        for phase in range(side):
            y = row * side + phase
            _resample(pixels, source, first_y + y + 2, taps, lines, (y + 2) % 3 * 3 * _LINE)
            _differentiate(lines, y, squares * side, magnitudes, bins)
            _vote(magnitudes, bins, corners, phase, side, squares, votes)
        _collect(votes, row, columns + 2, histograms)
        for x in range(0, columns if row >= 3 else 0, LANES):
            _normalise(histograms, row - 1, x, features)
            _project(features, cells, pad + top + row - 3, pad + left + x, columns - x)
            _pack(features, cells, pad + top + row - 3, pad + left + x, columns - x)


@kernel
def _tap(index: int, zoom: float, length: int) -> tuple[int, float]:
    """The source pixel before the centre of a resampled one, and how far that lies towards the next."""
    position = min(max((index + 0.5) * zoom - 0.5, 0.0), length - 1.0)
    return int(position), position - int(position)


@kernel
def _resample(pixels: Pointer, source: Source, y: int, taps: _Taps, lines: Pointer, to: int) -> None:
    """Bilinear samples of line `y`, colour by colour, from `lines[to]`."""
    width, offsets, fractions, blended, pairs = taps
    start = offsets[0]
    row, fraction = _tap(y, source.zoom, source.height)
    upper, share = source.first + 3 * row * source.width + start, int(256 * fraction + 0.5)
    lower = upper + 3 * source.width * (row + 1 < source.height)
    for i in range(0, offsets[width - 1] - start + 6, 32):
        above, below = convert(load(pixels, upper + i, 32), np.uint16), convert(load(pixels, lower + i, 32), np.uint16)
        store(blended, i, convert((above * (256 - share) + below * share + 128) >> 8, np.uint8))
    for x in range(width):
        store(pairs, 8 * x, view(load(blended, offsets[x] - start, 8), np.int64))
    for x in range(0, width, LANES):
        words, shares = view(load(pairs, 8 * x, 128), np.int32), load(fractions, x, LANES)
        near = every_other(words, 0)
        far = (near >> 24 & 255) | every_other(words, 1) << 8
        for colour in range(3):
            a, b = convert(near >> 8 * colour & 255, np.float32), convert(far >> 8 * colour & 255, np.float32)
            store(lines, to + colour * _LINE + x, a + (b - a) * shares)


@kernel
def _differentiate(lines: Pointer, y: int, width: int, magnitudes: Pointer, bins: Pointer) -> None:
    """The gradient of each pixel's strongest colour, on the line after `y`."""
    above, middle, below = y % 3 * 3 * _LINE, (y + 1) % 3 * 3 * _LINE, (y + 2) % 3 * 3 * _LINE
    for x in range(0, width, LANES):
        dx = dy = energy = splat(np.float32(0), LANES)
        for colour in range(3):
            at = colour * _LINE + x
            across = load(lines, middle + at + 2, LANES) - load(lines, middle + at, LANES)
            down = load(lines, below + at + 1, LANES) - load(lines, above + at + 1, LANES)
            strength = across * across + down * down
            stronger = strength > energy
            dx, dy, energy = where(stronger, across, dx), where(stronger, down, dy), where(stronger, strength, energy)
        store(magnitudes, x, sqrt(energy))
        store(bins, x, _nearest_bin(dx, dy) * (4 * _ROW))


@kernel
def _nearest_bin(dx: Lanes, dy: Lanes) -> Lanes:
    nearest = splat(np.int32(0), LANES)
    for border in range(4):
        nearest = where(absolute(dy) > absolute(dx) * _TANGENTS[border], border + 1, nearest)
    nearest = where(where(dy < 0, dx * -1, dx) < 0, nearest * -1 + BINS // 2, nearest)
    nearest = where(dy < 0, nearest + BINS // 2, nearest)
    return where(nearest == BINS, 0, nearest)


@kernel
def _vote(
    magnitudes: Pointer, bins: Pointer, corners: Pointer, y: int, side: int, squares: int, votes: Pointer
) -> None:
    """Add a line to `votes` (BINS, _ROW, 4). Taking the squares in turn keeps each sum from waiting on the last."""
    for x in range(side):
        shares = load(corners, 4 * (8 * y + x), 4)
        for square in range(squares):
            at = bins[square * side + x] + 4 * square
            store(votes, at, load(votes, at, 4) + shares * magnitudes[square * side + x])


@kernel
def _collect(votes: Pointer, row: int, count: int, histograms: Pointer) -> None:
    """A row of squares completes one row of `histograms` (4, BINS + 1, _ROW) and begins the next. Clears `votes`."""
    complete, begun = (row & 3) * _HISTOGRAMS, (row + 1 & 3) * _HISTOGRAMS
    for x in range(0, count, LANES):
        for k in range(BINS):
            at = k * _ROW + x
            halves = every_other(load(votes, 4 * at + 1, 64) + load(votes, 4 * at + 4, 64), 0)
            store(histograms, complete + at, load(histograms, complete + at, LANES) + every_other(halves, 0))
            store(histograms, begun + at, every_other(halves, 1))
        energy = splat(np.float32(0), LANES)
        for k in range(BINS // 2):
            at = complete + k * _ROW + x
            unsigned = load(histograms, at, LANES) + load(histograms, at + BINS // 2 * _ROW, LANES)
            energy += unsigned * unsigned
        store(histograms, complete + BINS * _ROW + x, energy)
    for x in range(0, 4 * (count + 1), LANES):
        for k in range(BINS):
            store(votes, 4 * k * _ROW + x, splat(np.float32(0), LANES))


@kernel
def _block_gain(histograms: Pointer, row: int, x: int) -> Lanes:
    """1 / the norm of the 2x2 cells from (`row`, `x`)."""
    energy = splat(np.float32(_EPSILON), LANES)
    for y in range(row, row + 2):
        at = (y & 3) * _HISTOGRAMS + BINS * _ROW + x
        energy += load(histograms, at, LANES) + load(histograms, at + 1, LANES)
    return splat(np.float32(1), LANES) / sqrt(energy)


@kernel
def _clipped(value: Lanes) -> Lanes:
    return where(value < _CLIP, value, _CLIP)


@kernel
def _normalise(histograms: Pointer, row: int, x: int, features: Pointer) -> None:
    """`features` (FEATURES, LANES), in fixed point, of the histograms from (`row`, `x` + 1)."""
    gain_a, gain_b = _block_gain(histograms, row, x + 1), _block_gain(histograms, row - 1, x + 1)
    gain_c, gain_d = _block_gain(histograms, row, x), _block_gain(histograms, row - 1, x)
    first = (row & 3) * _HISTOGRAMS + x + 1
    sum_a = sum_b = sum_c = sum_d = splat(np.float32(0), LANES)
    for k in range(BINS):
        votes = load(histograms, first + k * _ROW, LANES)
        a, b = _clipped(votes * gain_a), _clipped(votes * gain_b)
        c, d = _clipped(votes * gain_c), _clipped(votes * gain_d)
        sum_a, sum_b, sum_c, sum_d = sum_a + a, sum_b + b, sum_c + c, sum_d + d
        store(features, k * LANES, (a + b + c + d) * (UNIT / 2))
    for k in range(BINS // 2):
        votes = load(histograms, first + k * _ROW, LANES) + load(histograms, first + (k + BINS // 2) * _ROW, LANES)
        both = _clipped(votes * gain_a) + _clipped(votes * gain_b) + _clipped(votes * gain_c) + _clipped(votes * gain_d)
        store(features, (BINS + k) * LANES, both * (UNIT / 2))
    for k, energy in enumerate((sum_a, sum_b, sum_c, sum_d)):
        store(features, (ORIENTATIONS + k) * LANES, energy * (UNIT * _ENERGY_GAIN))


@kernel
def _project(features: Pointer, cells: Cells, row: int, column: int, count: int) -> None:
    """Store the components of up to `count` cells."""
    wanted = load(LANE, 0, LANES) < count
    for plane in range(PLANES):
        low = high = splat(np.float32(UNIT * 8 + 0.5), LANES)  # above zero, conversion rounds down
        for k in range(FEATURES - 1):
            feature = load(features, k * LANES, LANES)
            low, high = low + feature * BASIS[2 * plane, k], high + feature * BASIS[2 * plane + 1, k]
        pairs = (convert(low, np.int32) - UNIT * 8 & 0xFFFF) | (convert(high, np.int32) - UNIT * 8) << 16
        at = (row * PLANES + plane) * cells.pitch + column
        store(cells.projected, at, where(wanted, pairs, load(cells.projected, at, LANES)))


@kernel
def _word(features: Pointer, index: int) -> Lanes:
    """Four features of each cell, a byte each."""
    word = splat(np.int32(0), LANES)
    for k in range(4):
        word |= convert(load(features, (4 * index + k) * LANES, LANES) + 0.5, np.int32) << 8 * k
    return word


@kernel
def _pack(features: Pointer, cells: Cells, row: int, column: int, count: int) -> None:
    """Store up to `count` cells whole. Spoils `features`, all but the last."""
    even = interleave(
        interleave(_word(features, 0), _word(features, 4)), interleave(_word(features, 2), _word(features, 6))
    )
    odd = interleave(
        interleave(_word(features, 1), _word(features, 5)), interleave(_word(features, 3), _word(features, 7))
    )
    store(features, 0, interleave(even, odd))
    for x in range(min(count, LANES)):
        store(cells.full, (row * cells.pitch + column + x) * FEATURES, load(features, 8 * x, 8))
