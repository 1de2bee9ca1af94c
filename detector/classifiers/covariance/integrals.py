"""Integral images of a picture's features and their products, and the covariance descriptors read from them.

A pixel's eight features are x, y, |Ix|, |Iy|, sqrt(Ix² + Iy²), |Ixx|, |Iyy| and arctan(|Ix| / |Iy|). Sums are kept for
cells of 3x3 pixels, and x and y are the cell's. Of the 44 integral images, the five of x and y alone have closed forms.
The other 39 are integers that wrap around, so a region's sums are exact in a picture of any size.
"""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, kernel
from detector.classifiers.covariance.manifold import entry
from detector.classifiers.covariance.rows import aligned, all_of, get, put, transpose
from detector.classifiers.lanes import (
    LANE,
    LANES,
    Lanes,
    Pointer,
    absolute,
    address,
    convert,
    every,
    load,
    rint,
    scratch,
    sqrt,
    where,
)

CELL = 3
LEAST_CELLS = 2  # across a region, so that x and y vary
REACH = (0.3125, 0.625)  # from a window's centre to its sides, in sizes. Any further and a region's sums could overflow
NOISE = 1.0  # added to the variance of each feature of the picture, so that flat regions are positive definite
ANGLE_STEPS = 64  # to a radian

# The rows of a block of windows. Lengths are in cells, FIRST numbers the entry at which the window's integrals start,
# and GAINS is the first of six: the reciprocals of the features' standard deviations over the whole window.
X, Y, SIZE, COLUMNS, ROWS, FIRST, GAINS = range(7)
WINDOW_ROWS = GAINS + 6

_FEATURES = 6
_VECTORS = 3  # to an entry: the sums of f, x f, y f and f f, then zeros
_PRODUCTS = 3 * _FEATURES  # where the sums of f f start
_ENTRY_SIZE, _PIXELS, _RUN = _VECTORS * LANES, CELL**2, CELL * LANES
_SUMS_SIZE, _FEATURES_SIZE, _CORNERS_SIZE = _ENTRY_SIZE * LANES, _FEATURES * _PIXELS * LANES, 4 * LANES

Integrals = NDArray[np.int32]
"""(entries, 3, LANES). A picture has `rows` + 1 lines of `line_length(columns)` entries."""


@kernel
def line_length(columns: int) -> int:
    return (columns + LANES - 1) // LANES * LANES + 1


def cells_across(pixels: int) -> int:
    return max(math.ceil(pixels / CELL), LEAST_CELLS)


def new_integrals(entries: int) -> Integrals:
    return aligned(entries, _VECTORS).view(np.int32)


def bordered(luma: Bytes) -> Bytes:
    """`luma` with its edges repeated: one pixel before, and after it all that `integrate` reads."""
    height, width = luma.shape
    below = cells_across(height) * CELL + 1 - height
    right = line_length(cells_across(width)) * CELL + 1 - width
    return cast(Bytes, cv2.copyMakeBorder(luma, 1, below, 1, right, cv2.BORDER_REPLICATE))


@kernel
def integrate(pixels: Bytes, columns: int, rows: int, out: Integrals) -> None:
    """Fill the start of `out` from the first `rows` of cells of a `bordered` picture."""
    length, stride = line_length(columns), pixels.shape[1]
    out[:length].fill(0)
    sums = scratch(_SUMS_SIZE, np.int32)
    for row in range(rows):
        out[(row + 1) * length].fill(0)
        for column in range(0, columns, LANES):
            _sum_cells(address(pixels, CELL * (row * stride + column)), stride, column, row, sums)
            above = (row * length + column) * _ENTRY_SIZE
            _accumulate(sums, address(out, above), address(out, above + length * _ENTRY_SIZE))


@kernel
def _sum_cells(corner: Pointer, stride: int, column: int, row: int, out: Pointer) -> None:
    """The 48 sums of each of the 16 cells from `column`."""
    features = scratch(_FEATURES_SIZE, np.float32)
    for y in range(CELL):
        for x in range(CELL):
            _features(corner, (y + 1) * stride + x + 1, stride, address(features, (y * CELL + x) * LANES))
    for i in range(_FEATURES):
        total = all_of(0.0)
        for pixel in range(_PIXELS):
            total += get(features, i * _PIXELS + pixel)
        put(out, i, convert(total, np.int32))
        for j in range(i, _FEATURES):
            total = all_of(0.0)
            for pixel in range(_PIXELS):
                total += get(features, i * _PIXELS + pixel) * get(features, j * _PIXELS + pixel)
            put(out, _product(i, j), convert(total, np.int32))
    for i in range(_FEATURES):
        put(out, _FEATURES + i, get(out, i) * (get(LANE, 0) + column))
        put(out, 2 * _FEATURES + i, get(out, i) * row)


@kernel
def _product(i: int, j: int) -> int:
    """Which sum is that of features i <= j multiplied."""
    return _PRODUCTS + entry(2 + i, 2 + j) - entry(2, 2)


@kernel
def _features(pixels: Pointer, at: int, stride: int, out: Pointer) -> None:
    """The six that depend on the picture, as whole numbers, at the same pixel of 16 cells: a row in each nine."""
    centre, left, right = _pixel(pixels, at), _pixel(pixels, at - 1), _pixel(pixels, at + 1)
    up, down = _pixel(pixels, at - stride), _pixel(pixels, at + stride)
    dx, dy = absolute(right - left), absolute(down - up)
    # arctan(dx / dy) = π/4 + arctan(r), and this cubic is within 0.005 of that. No gradient at all gives π/4.
    r = (dx - dy) / (dx + dy + 1e-6)
    angle = r * (r * r * (-0.1919 * ANGLE_STEPS) + 0.9724 * ANGLE_STEPS) + math.pi / 4 * ANGLE_STEPS
    put(out, 0, dx)
    put(out, _PIXELS, dy)
    put(out, 2 * _PIXELS, rint(sqrt(dx * dx + dy * dy)))
    put(out, 3 * _PIXELS, absolute(left + right - centre * 2))
    put(out, 4 * _PIXELS, absolute(up + down - centre * 2))
    put(out, 5 * _PIXELS, rint(angle))


@kernel
def _pixel(pixels: Pointer, at: int) -> Lanes:
    return convert(convert(every(load(pixels, at, _RUN), CELL), np.int32), np.float32)


@kernel
def _accumulate(sums: Pointer, above: Pointer, here: Pointer) -> None:
    """The 16 entries that follow `here`. Transposing `sums` turns each cell from a lane into a row."""
    for part in range(_VECTORS):
        cells = address(sums, part * LANES * LANES)
        transpose(cells)
        along_row = get(here, part) - get(above, part)
        for cell in range(LANES):
            along_row += get(cells, cell)
            put(here, (cell + 1) * _VECTORS + part, get(above, (cell + 1) * _VECTORS + part) + along_row)


@kernel
def normalise(integrals: Pointer, windows: Pointer) -> None:
    """Set the GAINS of a block of `windows` (WINDOW_ROWS, LANES)."""
    sums = scratch(_SUMS_SIZE, np.int32)
    left, columns = _span(windows, X, COLUMNS, all_of(-REACH[0]), all_of(REACH[0]))
    top, rows = _span(windows, Y, ROWS, all_of(-REACH[1]), all_of(REACH[1]))
    per_pixel = _sum_regions(integrals, windows, left, top, columns, rows, sums)
    for i in range(_FEATURES):
        put(windows, GAINS + i, all_of(1.0) / sqrt(_covariance(sums, per_pixel, i, i)))


@kernel
def describe(integrals: Pointer, windows: Pointer, regions: Pointer, out: Pointer) -> None:
    """`out` (36, LANES) gets the descriptor of each lane's region of that lane's window.

    `regions` (4, LANES) are left, top, right and bottom, in sizes from the window's centre. x and y are scaled to unit
    variance in the region, and the other features by the window's GAINS, which cancels contrast.
    """
    sums = scratch(_SUMS_SIZE, np.int32)
    left, columns = _span(windows, X, COLUMNS, get(regions, 0), get(regions, 2))
    top, rows = _span(windows, Y, ROWS, get(regions, 1), get(regions, 3))
    per_pixel = _sum_regions(integrals, windows, left, top, columns, rows, sums)
    put(out, entry(0, 0), all_of(1.0))
    put(out, entry(0, 1), all_of(0.0))
    put(out, entry(1, 1), all_of(1.0))
    per_x, per_y = _per_deviation(columns) * per_pixel, _per_deviation(rows) * per_pixel
    for i in range(_FEATURES):
        gain = get(windows, GAINS + i)
        put(out, entry(0, 2 + i), _about_middle(get(sums, _FEATURES + i), get(sums, i), left, columns) * per_x * gain)
        put(out, entry(1, 2 + i), _about_middle(get(sums, 2 * _FEATURES + i), get(sums, i), top, rows) * per_y * gain)
        for j in range(_FEATURES):
            if j >= i:
                put(out, entry(2 + i, 2 + j), _covariance(sums, per_pixel, i, j) * gain * get(windows, GAINS + j))


@kernel
def _span(windows: Pointer, centre_row: int, cells_row: int, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """A region's first cell and number of cells along one axis, rounded, and cut to the picture."""
    centre, size, cells = get(windows, centre_row), get(windows, SIZE), get(windows, cells_row)
    start = _clip(rint(centre + low * size), all_of(0.0), cells - LEAST_CELLS)
    end = _clip(rint(centre + high * size), start + LEAST_CELLS, cells)
    return convert(start, np.int32), convert(end - start, np.int32)


@kernel
def _clip(values: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """NaN becomes `low`."""
    raised = where(values > low, values, low)
    return where(raised < high, raised, high)


@kernel
def _sum_regions(
    integrals: Pointer, windows: Pointer, left: Lanes, top: Lanes, columns: Lanes, rows: Lanes, out: Pointer
) -> Lanes:
    """The 48 sums over each lane's rectangle, from its corners' entries. Returns 1 / its pixels."""
    length = (convert(get(windows, COLUMNS), np.int32) + (LANES - 1) & -LANES) + 1  # `line_length`
    first, corners = convert(get(windows, FIRST), np.int32) + top * length + left, scratch(_CORNERS_SIZE, np.int32)
    for corner in range(4):
        put(corners, corner, (first + columns * (corner % 2) + rows * length * (corner // 2)) * _VECTORS)
    for lane in range(LANES):
        a, b, c, d = corners[lane], corners[LANES + lane], corners[2 * LANES + lane], corners[3 * LANES + lane]
        for part in range(_VECTORS):
            below = get(integrals, d + part) - get(integrals, c + part)
            put(out, part * LANES + lane, below - get(integrals, b + part) + get(integrals, a + part))
    for part in range(_VECTORS):
        transpose(address(out, part * LANES * LANES))
    return all_of(1 / _PIXELS) / convert(columns * rows, np.float32)


@kernel
def _covariance(sums: Pointer, per_pixel: Lanes, i: int, j: int) -> Lanes:
    means = convert(get(sums, i), np.float32) * per_pixel * (convert(get(sums, j), np.float32) * per_pixel)
    moment = convert(get(sums, _product(i, j)), np.float32) * per_pixel - means
    return moment + NOISE if i == j else moment


@kernel
def _about_middle(weighted: Lanes, plain: Lanes, start: Lanes, count: Lanes) -> Lanes:
    """Σ (x - the mean x) f, from Σ x f and Σ f. It is worked out in integers, which undoes any wrapping."""
    return convert(weighted * 2 - plain * (start * 2 + count - 1), np.float32) * 0.5


@kernel
def _per_deviation(count: Lanes) -> Lanes:
    """1 / the standard deviation of `count` consecutive numbers."""
    return sqrt(all_of(12.0) / convert(count * count - 1, np.float32))
