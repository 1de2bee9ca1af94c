"""The HOG-BRIEF pre-filter (Chu and Hsu, section II.D): random comparisons, which a window and a root must share."""

import numpy as np

from detector.arrays import kernel
from detector.classifiers.dpm.features import FEATURES, ORIENTATIONS, Cells, Words
from detector.classifiers.dpm.star import Stars
from detector.classifiers.lanes import Pointer, address

BITS = 256
MAX_DISTANCE = 120  # ε_1


def draw_tests(stars: Stars, count: int) -> Words:
    """(C, count, 5): the row and the byte in that row of two features, and whether the root's first is the greater."""
    rng, tests = np.random.default_rng(0), []
    for weights, (_, _, rows, columns) in zip(stars.weights[:, 0], stars.places[:, 0], strict=True):
        (y1, y2), (x1, x2) = rng.integers(rows, size=(2, count)), rng.integers(columns, size=(2, count))
        k = rng.integers(ORIENTATIONS, size=count)
        tests.append([y1, x1 * FEATURES + k, y2, x2 * FEATURES + k, weights[y1, x1, k] > weights[y2, x2, k]])
    return np.ascontiguousarray(np.swapaxes(tests, 1, 2), np.int32)


@kernel
def distance(tests: Pointer, count: int, cells: Cells, row: int, column: int) -> int:
    """The Hamming distance between the root of `tests` (count, 5) and the window whose corner is that cell."""
    window, down, differences = address(cells.full, (row * cells.pitch + column) * FEATURES), cells.pitch * FEATURES, 0
    for at in range(0, 5 * count, 5):
        first, second = window[tests[at] * down + tests[at + 1]], window[tests[at + 2] * down + tests[at + 3]]
        differences += (first > second) ^ tests[at + 4]
    return differences
