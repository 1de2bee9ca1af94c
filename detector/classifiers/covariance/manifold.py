"""The tangent space of 8x8 covariances at a mean μ: vec(log(μ^-½ C μ^-½)), after Tuzel, Porikli and Meer (2008).

The logarithm is rational: log x ≈ c + Σ_k a_k / (x + t_k), to within 0.004 for x from 1/200 to 200. Beyond that it
levels off. It needs no eigenvalues and no whitening of C, since

    log(μ^-½ C μ^-½) ≈ c I + μ^½ Q μ^½,  where the resolvent Q = Σ_k a_k (C + t_k μ)^-1.

So the tangent vector, and any linear function of it, is linear in Q. A symmetric matrix is packed as its 36 `ENTRIES`.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from detector.arrays import Doubles, Floats, kernel
from detector.classifiers.covariance.rows import all_of, get, put
from detector.classifiers.lanes import LANES, Pointer, scratch

SIDE = 8
ENTRIES = list(combinations_with_replacement(range(SIDE), 2))
ENTRY_COUNT = len(ENTRIES)

_ROWS, _COLUMNS = np.array(ENTRIES).T
_LINE_SIZE, _MATRIX_SIZE = SIDE * LANES, ENTRY_COUNT * LANES
_RANGE = np.geomspace(1 / 200, 200, 400)
_POLES = np.exp([-5.18, -2.46, 0, 2.46, 5.18])  # t_k: these minimise the largest error
_FIT = np.linalg.lstsq(np.column_stack([np.ones_like(_RANGE), 1 / (_RANGE[:, None] + _POLES)]), np.log(_RANGE))[0]
_CONSTANT, _RESIDUES = _FIT[0], _FIT[1:].copy()  # c, a_k
# With these weights, a packed matrix has the length of the whole one.
_ORTHONORMAL = np.where(_ROWS == _COLUMNS, 1, np.sqrt(2))


def pack(matrices: Doubles) -> Doubles:
    """(..., 8, 8) to (..., 36)."""
    return matrices[..., _ROWS, _COLUMNS]


def unpack(packed: Doubles | Floats) -> Doubles:
    matrices = np.empty((*packed.shape[:-1], SIDE, SIDE))
    matrices[..., _ROWS, _COLUMNS] = matrices[..., _COLUMNS, _ROWS] = packed
    return matrices


def tangent_map(means: Doubles) -> tuple[Doubles, Doubles]:
    """For `means` (k, 8, 8): the matrices (k, 36, 36) and offset (36,) that turn a resolvent into a tangent vector."""
    roots = _of_eigenvalues(np.sqrt, means)[:, None]
    images = pack(roots @ unpack(np.eye(ENTRY_COUNT)) @ roots) * _ORTHONORMAL
    return images.transpose(0, 2, 1), _CONSTANT * pack(np.eye(SIDE))


def exponential(means: Doubles, tangents: Doubles) -> Doubles:
    """The covariances (k, 8, 8) that `tangents` (k, 36) reach from `means`: the inverse of the tangent mapping."""
    roots = _of_eigenvalues(np.sqrt, means)
    return roots @ _of_eigenvalues(np.exp, unpack(tangents / _ORTHONORMAL)) @ roots


def _of_eigenvalues(function: Callable[[Doubles], Doubles], matrices: Doubles) -> Doubles:
    values, vectors = np.linalg.eigh(matrices)
    result: Doubles = vectors * function(values)[..., None, :] @ vectors.swapaxes(-1, -2)
    return result


@kernel
def entry(row: int, column: int) -> int:
    """Its place among `ENTRIES`, for `row` <= `column`."""
    return row * (2 * SIDE - 1 - row) // 2 + column


@kernel
def resolvent(covariances: Pointer, means: Pointer, out: Pointer) -> None:
    """Q for 16 covariances, each with its own mean. All are (36, LANES)."""
    matrix = scratch(_MATRIX_SIZE, np.float32)
    for n in range(ENTRY_COUNT):
        put(out, n, all_of(0.0))
    for k in range(len(_POLES)):
        for n in range(ENTRY_COUNT):
            put(matrix, n, get(covariances, n) + get(means, n) * _POLES[k])
        for _ in range(SIDE):
            _sweep(matrix)
        for n in range(ENTRY_COUNT):
            put(out, n, get(out, n) - get(matrix, n) * _RESIDUES[k])


@kernel
def _sweep(matrix: Pointer) -> None:
    """Sweep the first pivot, and move it to the end. Eight sweeps turn a positive definite matrix A into -A^-1."""
    line, reciprocal = scratch(_LINE_SIZE, np.float32), all_of(1.0) / get(matrix, 0)
    for j in range(1, SIDE):
        put(line, j, get(matrix, j))
    for i in range(1, SIDE):
        scaled = get(line, i) * reciprocal
        for j in range(1, SIDE):
            if j >= i:
                put(matrix, entry(i - 1, j - 1), get(matrix, entry(i, j)) - scaled * get(line, j))
        put(matrix, entry(i - 1, SIDE - 1), scaled)
    put(matrix, ENTRY_COUNT - 1, reciprocal * -1)
