"""For pyramids that compute features only under the windows: windows by level, and patches over what is missing."""

import numpy as np

from detector.arrays import Ints, Mask, kernel


@kernel
def group(numbers: Ints, count: int) -> tuple[Ints, Ints]:
    """A counting sort: order[bounds[g] : bounds[g + 1]] are the places where `numbers` is g."""
    bounds, order = np.zeros(count + 1, np.int64), np.empty(len(numbers), np.int64)
    for number in numbers:
        bounds[number + 1] += 1
    for number in range(count):
        bounds[number + 1] += bounds[number]
    cursors = bounds.copy()
    for i, number in enumerate(numbers):
        order[cursors[number]] = i
        cursors[number] += 1
    return order, bounds


@kernel
def rectangles_over(missing: Mask) -> list[tuple[int, int, int, int]]:
    """A few rectangles (y1, x1, y2, x2) that cover all of `missing`, and little else. Clears it."""
    rectangles = []
    for y in range(len(missing)):
        for x in range(missing.shape[1]):
            if missing[y, x]:
                y1, x1, y2, x2 = _grow(missing, y, x)
                missing[y1:y2, x1:x2] = False
                rectangles.append((y1, x1, y2, x2))
    return rectangles


@kernel
def _grow(missing: Mask, y: int, x: int) -> tuple[int, int, int, int]:
    """From one block, take in each next row or column that is worth it: thin rectangles are dear for their area."""
    y1, x1, y2, x2, area = y, x, y + 1, x + 1, 0
    while area < (y2 - y1) * (x2 - x1):
        area = (y2 - y1) * (x2 - x1)
        while x2 < missing.shape[1] and _is_worthwhile(missing[y1:y2, x2]):
            x2 += 1
        while x1 > 0 and _is_worthwhile(missing[y1:y2, x1 - 1]):
            x1 -= 1
        while y2 < len(missing) and _is_worthwhile(missing[y2, x1:x2]):
            y2 += 1
    return y1, x1, y2, x2


@kernel
def _is_worthwhile(missing: Mask) -> bool:
    count = 0
    for is_missing in missing:  # np.count_nonzero would allocate
        count += is_missing
    return 2 * count >= len(missing)
