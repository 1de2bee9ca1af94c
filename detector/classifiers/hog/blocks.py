"""Histograms of oriented gradients (Dalal and Triggs, 2005), for any rectangle of a picture at any zoom.

The conventions are those that OpenCV's people SVM expects: square-root gamma, each pixel's strongest colour gradient,
nine unsigned orientations, blocks of 2x2 cells under a Gaussian, trilinear votes and L2-Hys normalisation.
No resized picture is ever stored: rows are resampled as they are needed, and stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from detector.arrays import Bytes, Floats, Ints, kernel

Shorts = NDArray[np.int16]

CELL = 8  # pixels, and the distance between blocks
BINS = 9
FEATURES = 4 * BINS  # of one block, by cell column, cell row and orientation
UNIT = 2**11  # a feature of 1, in fixed point

_CLIP = np.float32(0.2)  # of L2-Hys

# Work goes down strips of at most this many blocks across. Scratch rows have a constant pitch, which lets the compiler
# prove that they do not overlap, and so vectorise the loops.
_STRIP = 48
_LANES = 16  # floats in the widest vector
_PITCH = CELL * _STRIP + 2 * _LANES
_LINE = 3 * _PITCH  # a resampled row, colour by colour

_OFFSETS = np.arange(2 * CELL)
_GAUSSIAN = np.exp(-0.5 * ((_OFFSETS - CELL) / (CELL / 2)) ** 2)
# Along either axis, the weight of each of a block's 16 pixels in its first and second cell.
_FIRST, _SECOND = (
    (_GAUSSIAN * np.maximum(1 - abs((_OFFSETS + 0.5) / CELL - 0.5 - cell), 0)).astype(np.float32) for cell in range(2)
)
# An odd polynomial for arctan on [-1, 1], in bins.
_TANGENTS = np.cos(np.linspace(0, np.pi, 200))
_ARCTAN = np.linalg.lstsq(_TANGENTS[:, None] ** [1, 3, 5, 7], np.arctan(_TANGENTS) * BINS / np.pi)[0].astype(np.float32)


class _Taps(NamedTuple):
    """How to resample a row, from pixel -1 of a strip, and room to do it in."""

    start: int  # the bytes of a source row that are needed
    stop: int
    offsets: Ints  # of each pixel's left neighbour among those bytes
    fractions: Floats  # of the way to its right neighbour
    blended: Bytes  # those bytes, between two source rows
    words: NDArray[np.uint64]  # a view of `blended` from every byte: one load gets the colours of both neighbours
    pairs: NDArray[np.uint64]  # each pixel's word


@kernel
def fill_blocks(rgb: Bytes, left: float, top: float, zoom: float, blocks: Shorts) -> None:
    """Compute `blocks` (rows, columns, FEATURES), whose corner is at (`left`, `top`) in `rgb` (height, width, 3).

    A block's pixel is `zoom` of the picture's. The picture is mirrored at its edges.
    """
    columns = blocks.shape[1]
    strips = (columns + _STRIP - 1) // _STRIP
    for strip in range(strips):
        start, stop = columns * strip // strips, columns * (strip + 1) // strips
        _fill_strip(rgb, left + start * CELL * zoom, top, zoom, blocks[:, start:stop])


@kernel
def _fill_strip(rgb: Bytes, left: float, top: float, zoom: float, blocks: Shorts) -> None:
    """Go down a row of cells at a time. Each ends one row of blocks and begins the next."""
    pixels, count = CELL * (blocks.shape[1] + 1), _whole_vectors(blocks.shape[1])
    taps, width = _column_taps(left, zoom, pixels + 2, rgb.shape[1]), _whole_vectors(pixels)
    lines, gradients = np.zeros((CELL + 2) * _LINE, np.float32), np.empty(2 * CELL * _PITCH, np.float32)
    begun, sums = np.zeros((BINS, 2 * _PITCH), np.float32), np.zeros((2, _PITCH), np.float32)
    histograms, scales = np.zeros((2, 2, BINS, _STRIP), np.float32), np.empty((2, count), np.float32)
    _resample(rgb, taps, top - zoom, zoom, lines[CELL * _LINE :])
    for cell_row in range(len(blocks) + 1):
        _carry_lines(lines)
        _resample(rgb, taps, top + (CELL * cell_row + 1) * zoom, zoom, lines[2 * _LINE :])
        _differentiate(lines, width, gradients)
        for k in range(BINS):
            _vote(gradients, np.float32(k), width, begun[k], sums[0], sums[1])
            for half in range(2):
                _sum_across(sums[half], count, histograms[0, half, k], histograms[1, half, k])
        if cell_row:
            _normalise(histograms.reshape(-1), scales[0], scales[1], blocks[cell_row - 1])


@kernel
def _whole_vectors(count: int) -> int:
    """Loops run over padding rather than end in a scalar tail."""
    return (count + _LANES - 1) // _LANES * _LANES


@kernel
def _tap(origin: float, zoom: float, index: int, length: int) -> tuple[int, float]:
    """The source pixel before the centre of resampled pixel `index`, and how far that lies towards the next."""
    position, last = abs(origin + (index + 0.5) * zoom - 0.5), length - 1
    if not position <= last:
        position = 2 * last - position if position < 2 * last else 0.0
    return int(position), position - int(position)


@kernel
def _column_taps(left: float, zoom: float, count: int, length: int) -> _Taps:
    offsets, fractions = np.empty(count, np.int64), np.zeros(_whole_vectors(count), np.float32)
    for x in range(count):
        column, fractions[x] = _tap(left, zoom, x - 1, length)
        offsets[x] = 3 * column
    start, stop = offsets.min(), min(offsets.max() + 6, 3 * length)
    blended = np.zeros((stop - start) // 8 + 10, np.uint64)
    words = as_strided(blended, (8 * len(blended) - 7,), (1,))
    return _Taps(start, stop, offsets - start, fractions, blended.view(np.uint8), words, np.zeros(_PITCH, np.uint64))


@kernel
def _resample(rgb: Bytes, taps: _Taps, top: float, zoom: float, lines: Floats) -> None:
    """Fill `lines` with the square roots of bilinear samples, down from the source's row `top`."""
    picture, row_bytes = rgb.reshape(-1), 3 * rgb.shape[1]
    start, stop, offsets, fractions, blended, words, pairs = taps
    for y in range(len(lines) // _LINE):
        row, fraction = _tap(top, zoom, y, len(rgb))
        upper, lower = np.uint64(row * row_bytes + start), np.uint64(min(row + 1, len(rgb) - 1) * row_bytes + start)
        share = np.uint16(256 * fraction + 0.5)
        for i in range(np.uint64(stop - start)):
            blend = picture[upper + i] * np.uint16(256 - share) + picture[lower + i] * share
            blended[i] = np.uint16(blend + np.uint16(128)) >> np.uint16(8)
        for x in range(len(offsets)):
            pairs[x] = words[np.uint64(offsets[x])]
        for x in range(len(fractions)):
            near, far = np.int32(pairs[x]), np.int32(pairs[x] >> np.uint64(24))
            for colour in range(3):
                a, b = np.float32(np.int32(near >> 8 * colour & 255)), np.float32(np.int32(far >> 8 * colour & 255))
                lines[np.uint64(y * _LINE + colour * _PITCH + x)] = np.sqrt(a + (b - a) * fractions[x])


@kernel
def _carry_lines(lines: Floats) -> None:
    """The last two lines become the first: a gradient needs the lines on both sides."""
    for x in range(2 * _LINE):
        lines[x] = lines[CELL * _LINE + x]


@kernel
def _differentiate(lines: Floats, width: int, gradients: Floats) -> None:
    """For each of eight lines, a row of magnitudes and a row of orientations in bins, from -0.5 to 8.5."""
    for y in range(CELL):
        above, middle, below = lines[y * _LINE :], lines[(y + 1) * _LINE :], lines[(y + 2) * _LINE :]
        out = gradients[2 * y * _PITCH :]
        for x in range(width):
            dx, dy, energy = np.float32(0), np.float32(0), np.float32(0)
            for colour in range(3):
                at = colour * _PITCH + x
                across, down = middle[at + 2] - middle[at], below[at + 1] - above[at + 1]
                if across * across + down * down >= energy:
                    dx, dy, energy = across, down, across * across + down * down
            out[x], out[_PITCH + x] = np.sqrt(energy), _orientation(dx, dy)


@kernel
def _orientation(dx: np.float32, dy: np.float32) -> np.float32:
    # Measured from the diagonal, the tangent stays within [-1, 1].
    t = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx) + np.float32(1e-12))
    tt = t * t
    arctan: np.float32 = t * (_ARCTAN[0] + tt * (_ARCTAN[1] + tt * (_ARCTAN[2] + tt * _ARCTAN[3])))
    angle = np.float32(BINS / 4) + arctan
    return np.float32(BINS - 0.5) - angle if dx * dy < np.float32(0) else angle - np.float32(0.5)


@kernel
def _vote(gradients: Floats, orientation: np.float32, width: int, begun: Floats, upper: Floats, lower: Floats) -> None:
    """Sum one orientation down the columns: for both cells of the blocks that end here, and of those that begin."""
    for x in range(width):
        # Written out, since the compiler vectorises only innermost loops.
        votes = (
            _share(gradients, 0, x, orientation),
            _share(gradients, 1, x, orientation),
            _share(gradients, 2, x, orientation),
            _share(gradients, 3, x, orientation),
            _share(gradients, 4, x, orientation),
            _share(gradients, 5, x, orientation),
            _share(gradients, 6, x, orientation),
            _share(gradients, 7, x, orientation),
        )
        upper[x] = begun[x] + _weigh(votes, _FIRST, CELL)
        lower[x] = begun[_PITCH + x] + _weigh(votes, _SECOND, CELL)
        begun[x], begun[_PITCH + x] = _weigh(votes, _FIRST, 0), _weigh(votes, _SECOND, 0)


@kernel
def _share(gradients: Floats, y: int, x: int, orientation: np.float32) -> np.float32:
    """A pixel's magnitude, times 1 - its distance from `orientation` around the circle of bins."""
    magnitude: np.float32 = gradients[2 * y * _PITCH + x]
    angle: np.float32 = gradients[(2 * y + 1) * _PITCH + x]
    nearness = abs(abs(angle - orientation) - np.float32(BINS / 2)) - np.float32(BINS / 2 - 1)
    return magnitude * (nearness if nearness > np.float32(0) else np.float32(0))


@kernel
def _weigh(votes: tuple[np.float32, ...], weights: Floats, start: int) -> np.float32:
    total = np.float32(0)
    for y in range(CELL):
        total += weights[start + y] * votes[y]
    return total


@kernel
def _sum_across(sums: Floats, count: int, left_cells: Floats, right_cells: Floats) -> None:
    """One feature of `count` blocks' left and right cells, from a row of column sums."""
    for i in range(count):
        left, right = np.float32(0), np.float32(0)
        for x in range(2 * CELL):
            left += _FIRST[x] * sums[CELL * i + x]
            right += _SECOND[x] * sums[CELL * i + x]
        left_cells[i], right_cells[i] = left, right


@kernel
def _normalise(histograms: Floats, ceilings: Floats, gains: Floats, blocks: Shorts) -> None:
    """L2-Hys, from `histograms` (FEATURES, _STRIP), flat, to `blocks` (columns, FEATURES).

    Clipping at a multiple of the norm saves scaling twice. `ceilings` and `gains` are scratch.
    """
    for x in range(len(ceilings)):
        energy = np.float32(0)
        for k in range(FEATURES):
            energy += histograms[k * _STRIP + x] * histograms[k * _STRIP + x]
        ceilings[x] = _CLIP * (np.sqrt(energy) + np.float32(0.1 * FEATURES))
    for x in range(len(ceilings)):
        energy = np.float32(0)
        for k in range(FEATURES):
            value = _lesser(histograms[k * _STRIP + x], ceilings[x])
            energy += value * value
        gains[x] = np.float32(UNIT) / (np.sqrt(energy) + np.float32(1e-3) / _CLIP * ceilings[x])
    for x in range(len(blocks)):
        for k in range(FEATURES):
            blocks[x, k] = np.int32(_lesser(histograms[k * _STRIP + x], ceilings[x]) * gains[x] + np.float32(0.5))


@kernel
def _lesser(a: np.float32, b: np.float32) -> np.float32:
    """`min` without its care for NaN, which is slow in vectors."""
    return a if a < b else b
