"""A model's filters in fixed point, and their responses on cells."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Ints, kernel
from detector.classifiers.dpm.features import BASIS, FEATURES, PLANES, UNIT, Cells, Words, aligned_bytes
from detector.classifiers.dpm.star import Stars
from detector.classifiers.lanes import (
    LANES,
    Lanes,
    Pointer,
    address,
    convert,
    every_other,
    load,
    splat,
    store,
    total,
    view,
)

Shorts = NDArray[np.int16]

REACH = 4  # how far a part may move each way, in its own cells, as in voc-release5
SPAN = 2 * REACH + 1
BAND = 4  # responses are computed in tiles of this many rows and LANES columns

# Responses and each cost stay within this, so that 32 bits hold a response less two costs.
_LARGEST = 2**28
# A part is tried whole where its projected score is within this of the best, in norms of the weights left out.
_DOUBT = 0.4


class Filters(NamedTuple):
    """Those of `Stars`, numbered through: filter f of component c is c * F + f."""

    full: Shorts  # (n, even rows, even columns, FEATURES)
    projected: Words  # (n, even rows, even columns, PLANES): two components in each
    places: Ints  # (n, 4)
    costs: Words  # (n, 2, LANES): of each move from -REACH, down and then right
    doubts: Words  # (n,)
    gain: np.float32  # turns all of these into scores

    @classmethod
    def of(cls, stars: Stars) -> Self:
        weights = stars.weights.reshape(-1, *stars.weights.shape[2:])
        weights = np.pad(weights, ((0, 0), (0, weights.shape[1] % 2), (0, weights.shape[2] % 2), (0, 0)))
        projected = np.einsum("nyxk,pk->nyxp", weights, BASIS)
        # A cell's norm is under 3, which bounds its components, and its product with a cell's weights.
        norms = np.sqrt(np.einsum("nyxk,nyxk->nyx", weights, weights)) + 1e-6
        unit = float(min((2**15 - 1) / norms.max(), _LARGEST / (3 * UNIT * norms.sum(axis=(1, 2)).max())))
        moves = np.arange(LANES) - REACH
        quadratic, linear = np.moveaxis(stars.deformations.reshape(-1, 2, 2, 1), 2, 0)
        costs = ((quadratic * moves + linear) * moves * unit * UNIT).clip(-_LARGEST, _LARGEST)
        left_out = np.sqrt((np.square(norms).sum(axis=(1, 2)) - np.square(projected).sum(axis=(1, 2, 3))).clip(0))
        full = aligned_bytes(2 * weights.size).view(np.int16).reshape(weights.shape)
        full[:] = np.rint(weights * unit)
        return cls(
            full,
            np.ascontiguousarray(np.rint(projected * unit), np.int16).view(np.int32),
            stars.places.reshape(-1, 4),
            np.rint(costs).astype(np.int32),
            (_DOUBT * left_out * unit * UNIT).astype(np.int32),
            np.float32(1 / (unit * UNIT)),
        )


class Filter(NamedTuple):
    """One of them, within a kernel."""

    number: int
    full: Pointer
    projected: Pointer
    pitch: int  # cells from one row of weights to the next
    top: int
    left: int
    rows: int
    columns: int
    costs: Pointer
    doubt: int
    gain: np.float32


@kernel
def filter_at(filters: Filters, f: int) -> Filter:
    pitch, first = filters.full.shape[2], f * filters.full.shape[1] * filters.full.shape[2]
    full, projected = address(filters.full, first * FEATURES), address(filters.projected, first * PLANES)
    top, left, rows, columns = filters.places[f]
    costs = address(filters.costs, f * 2 * LANES)
    return Filter(f, full, projected, pitch, top, left, rows, columns, costs, filters.doubts[f], filters.gain)


@kernel
def _pair_products(a: Lanes, b: Lanes) -> Lanes:
    """Products of 16-bit lanes, summed in pairs: one instruction on most processors."""
    products = convert(a, np.int32) * convert(b, np.int32)
    return every_other(products, 0) + every_other(products, 1)


@kernel
def respond_full(one: Filter, cells: Cells, row: int, column: int) -> int:
    """With its corner on that cell. It takes a square of four cells at a time, so that no sum waits for another."""
    a = b = c = d = splat(np.int32(0), LANES)
    down, below = cells.pitch * FEATURES, one.pitch * FEATURES
    cell, weight, x = (row * cells.pitch + column) * FEATURES, 0, 0
    for _ in range((one.rows + 1) // 2 * ((one.columns + 1) // 2)):
        upper, weights = address(cells.full, cell + x), address(one.full, weight + x)
        a += _pair_products(load(upper, 0, FEATURES), load(weights, 0, FEATURES))
        b += _pair_products(load(upper, FEATURES, FEATURES), load(weights, FEATURES, FEATURES))
        c += _pair_products(load(upper, down, FEATURES), load(weights, below, FEATURES))
        d += _pair_products(load(upper, down + FEATURES, FEATURES), load(weights, below + FEATURES, FEATURES))
        x += 2 * FEATURES
        if x >= one.columns * FEATURES:
            cell, weight, x = cell + 2 * down, weight + 2 * below, 0
    return int(total(a + b + c + d))


@kernel
def respond_projected(one: Filter, cells: Cells, row: int, column: int, out: Pointer) -> None:
    """With its corner on each cell of a tile from there. Rows of `out` are as far apart as those of `cells`."""
    a = b = c = d = splat(np.int32(0), LANES)
    down = PLANES * cells.pitch
    for y in range(one.rows):
        for x in range(one.columns):
            for plane in range(PLANES):
                weight = view(splat(one.projected[(y * one.pitch + x) * PLANES + plane], LANES), np.int16)
                first = address(cells.projected, (row + y) * down + plane * cells.pitch + column + x)
                a += _pair_products(view(load(first, 0, LANES), np.int16), weight)
                b += _pair_products(view(load(first, down, LANES), np.int16), weight)
                c += _pair_products(view(load(first, 2 * down, LANES), np.int16), weight)
                d += _pair_products(view(load(first, 3 * down, LANES), np.int16), weight)
    store(out, 0, a)
    store(out, cells.pitch, b)
    store(out, 2 * cells.pitch, c)
    store(out, 3 * cells.pitch, d)
