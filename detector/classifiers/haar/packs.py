"""A Haar cascade on integral images, for packs of windows: `PACK` neighbours in a row, for the price of one."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, Floats, Ints, kernel
from detector.classifiers.haar.cascade import RECTS, Cascade
from detector.classifiers.lanes import (
    LANES,
    Lanes,
    Pointer,
    address,
    bits,
    convert,
    load,
    running_total,
    scratch,
    splat,
    sqrt,
    store,
    where,
)

PACK = 8  # 16 is slower even with AVX-512: a pack goes on for as long as any of its windows does
TILE = 64  # the most windows along each side of the region that the integrals cover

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


class Layout(NamedTuple):
    """Of the integrals, in one array: that of the pixels, that of their squares, and the tilted one."""

    width: int  # the window's
    height: int
    stride: int
    plane: int  # entries in one integral
    planes: int  # 2 if no feature is tilted
    tree_size: int  # the most nodes in one


class Program(NamedTuple):
    nodes: NDArray[Any]
    ends: Ints
    floors: Floats
    layout: Layout


@functools.lru_cache(maxsize=32)
def program_for(cascade: Cascade) -> Program:
    width, height = cascade.window.tolist()
    stride = TILE + width + LANES  # rows are written in whole vectors, and a pack's idle lanes read past them
    plane = stride * (TILE + height)
    nodes = np.zeros(len(cascade.places), _NODE)
    nodes["corners"] = cascade.corners() @ (1, stride) + 2 * plane * cascade.tilted[:, None, None]
    nodes["weights"], nodes["threshold"], nodes["leaves"] = cascade.weights, cascade.thresholds, cascade.leaves
    nodes["place"], nodes["children"] = cascade.places, cascade.children
    nodes["has_third"] = cascade.weights[:, 2] != 0
    nodes["is_stump"] = (cascade.places == 0) & ~cascade.children.any(axis=1)
    # Stumps of one kind go together within a stage, so that the processor foresees each branch.
    stages = np.searchsorted(cascade.ends, np.arange(len(nodes)), side="right")
    nodes = nodes[np.lexsort((nodes["is_stump"] * (1 + nodes["has_third"]), stages))]
    layout = Layout(width, height, stride, plane, 2 + int(cascade.tilted.any()), int(cascade.places.max()) + 1)
    return Program(nodes, cascade.ends, cascade.floors, layout)


@kernel
def integrate(level: Bytes, x: int, y: int, columns: int, rows: int, layout: Layout, integrals: Words) -> None:
    """Fill `integrals` for a region of `level`. They may wrap round: a rectangle's sum is still exact."""
    stride, plane = layout.stride, layout.plane
    integrals[: columns + 1] = 0
    integrals[plane : plane + columns + 1] = 0
    for row in range(rows):
        first, here = (y + row) * level.shape[1] + x, (row + 1) * stride + 1
        integrals[here - 1] = integrals[plane + here - 1] = 0
        totals = squares = splat(np.int32(0), LANES)
        for column in range(0, columns, LANES):
            pixels = convert(_pixels(address(level, 0), first + column, level.size), np.int32)
            totals, squares = running_total(pixels, totals), running_total(pixels * pixels, squares)
            at = here + column
            store(integrals, at, load(integrals, at - stride, LANES) + totals)
            store(integrals, plane + at, load(integrals, plane + at - stride, LANES) + squares)
    if layout.planes > 2:
        _integrate_tilted(level[y : y + rows, x : x + columns], integrals[2 * plane :].reshape(-1, stride))


@kernel
def _pixels(level: Pointer, first: int, size: int) -> Lanes:
    """`LANES` pixels, without reading past the `size` that there are."""
    if first + LANES <= size:
        return load(level, first, LANES)
    rest = scratch(LANES, np.uint8)
    for i in range(size - first):
        rest[i] = level[first + i]
    return load(rest, 0, LANES)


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
def run_packs(packs: Ints, integrals: Words, program: Program, reach: Floats, results: Floats) -> None:
    """Each row of `packs` is its start in `integrals`, its start in `results`, and a bit for each window wanted.

    A window's result is its margin in the last stage if it passes them all, or else minus the stages left.
    `reach` is room for a pack for each node of a tree.
    """
    nodes, ends, floors, layout = program
    zeros, tree = splat(np.float32(0), PACK), address(reach, 0)
    for p in range(len(packs)):
        window, wanted = address(integrals, packs[p, 0]), packs[p, 2]
        contrast = _contrast(window, layout)
        alive, result, margin, first = where(contrast > 0, 1, zeros), zeros - len(ends), zeros, 0
        for stage in range(len(ends)):
            if not bits(alive > 0) & wanted:
                break
            margin = zeros - floors[stage]
            for n in range(np.uint64(first), np.uint64(ends[stage])):
                margin += _vote(nodes[n], window, contrast, tree)
            alive = where(margin < 0, 0, alive)
            result, first = result + alive, ends[stage]
        store(results, packs[p, 1], where(result < 0, result, margin))


@kernel
def _contrast(window: Pointer, layout: Layout) -> Lanes:
    """Area times standard deviation, inside a border of one pixel; 0 for a window that is too flat."""
    area, a, b = (layout.width - 2) * (layout.height - 2), layout.stride + 1, layout.stride + layout.width - 1
    c, d = a + (layout.height - 2) * layout.stride, b + (layout.height - 2) * layout.stride
    total = _box(window, a, b, c, d)
    squared = _box(address(window, layout.plane), a, b, c, d) * area - total * total
    return sqrt(where(squared > (_LEAST_DEVIATION * area) ** 2, squared, 0))


@kernel
def _vote(node: Any, window: Pointer, contrast: Lanes, tree: Pointer) -> Lanes:
    at, weights = node.corners, node.weights
    feature = _box(window, at[0, 0], at[0, 1], at[0, 2], at[0, 3]) * weights[0]
    feature += _box(window, at[1, 0], at[1, 1], at[1, 2], at[1, 3]) * weights[1]
    if node.has_third:
        feature += _box(window, at[2, 0], at[2, 1], at[2, 2], at[2, 3]) * weights[2]
    goes_left = feature < contrast * node.threshold
    vote = where(goes_left, node.leaves[0], splat(node.leaves[1], PACK))
    if node.is_stump:
        return vote
    # Windows part ways in a tree, so every node is computed, and counts for those that reach it.
    here = load(tree, node.place * PACK, PACK) if node.place else splat(np.float32(1), PACK)
    store(tree, node.children[0] * PACK, where(goes_left, here, 0))
    store(tree, node.children[1] * PACK, where(goes_left, 0, here))
    return vote * here


@kernel
def _box(window: Pointer, a: int, b: int, c: int, d: int) -> Lanes:
    sums = load(window, a, PACK) - load(window, b, PACK) - load(window, c, PACK) + load(window, d, PACK)
    return convert(sums, np.float32)
