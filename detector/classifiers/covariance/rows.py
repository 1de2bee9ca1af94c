"""Arrays of rows of 16 lanes, in which each lane is its own problem: a window, a weak learner or a cell.

The loops over rows in these kernels have constant bounds, so that the compiler unrolls them into registers.
"""

import numpy as np

from detector.arrays import Floats, kernel
from detector.classifiers.lanes import LANES, Lanes, Pointer, interleave, load, scratch, splat, store

_SQUARE = LANES * LANES


@kernel
def aligned(blocks: int, rows: int) -> Floats:
    """An empty array (blocks, rows, LANES) in which no row straddles two cache lines."""
    count = blocks * rows * LANES
    spare = np.empty(count + LANES, np.float32)
    skip = -np.int64(spare.ctypes.data // 4) % LANES
    return spare[skip : skip + count].reshape(blocks, rows, LANES)


@kernel
def get(rows: Pointer, row: int) -> Lanes:
    return load(rows, row * LANES, LANES)


@kernel
def put(rows: Pointer, row: int, value: Lanes) -> None:
    store(rows, row * LANES, value)


@kernel
def all_of(value: float) -> Lanes:
    return splat(np.float32(value), LANES)


@kernel
def transpose(rows: Pointer) -> None:
    """16 rows of int32, in place. Four perfect shuffles of 256 values swap the halves of their 8-bit positions."""
    spare = scratch(_SQUARE, np.int32)
    _shuffle(rows, spare)
    _shuffle(spare, rows)
    _shuffle(rows, spare)
    _shuffle(spare, rows)


@kernel
def _shuffle(source: Pointer, target: Pointer) -> None:
    for row in range(LANES // 2):
        put(target, 2 * row, interleave(get(source, row), get(source, row + LANES // 2)))
