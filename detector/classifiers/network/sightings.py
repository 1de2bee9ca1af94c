"""From a network's cells to objects. Real objects are seen alike by many cells, and in every crop that shows them."""

import numpy as np

from detector.arrays import Doubles, Floats, kernel
from detector.boxes import distinct, overlap
from detector.classifiers.network.cells import CELL
from detector.classifiers.network.crops import BOTTOM, LEFT, RIGHT, TOP, ZOOM

# Columns of a sighting, after its box.
_SCORE, _TRUST = 4, 5

_LEAST_LOGIT = -1.9
_LEAST_SCORE = 0.07
_SEAM = 1.0  # a box this near a crop's edge, in its pixels, was cut there
_CUT_SCORE = 0.7  # of a box that may be only part of someone: enough for a filter to look again
_SUITABLE_PX = np.log([18.0, 44.0, 145.0, 235.0])  # trust rises between the first two sizes, and falls between the last
_SAME_IOU, _AGREEING_IOU = 0.48, 0.6
_FULL_SUPPORT = 2.5  # agreeing cells in each look


@kernel
def sightings_in(cells: Floats, strip: Doubles, width: int, height: int) -> Doubles:
    """A row for each of `cells` that sees an object: its box in the frame, its score, and how far to trust it.

    `strip` has a row for each crop: its first and last column, its corner in the frame, and its zoom.
    """
    found, count = np.empty((cells.shape[0] * cells.shape[1], 6)), 0
    for start, stop, left, top, zoom in strip:
        right, bottom, seam = left + (stop - start) / zoom, top + len(cells) * CELL / zoom, _SEAM / zoom
        for row in range(len(cells)):
            for column in range(int(start) // CELL, int(stop) // CELL):
                if not cells[row, column, 0] > _LEAST_LOGIT:
                    continue
                x, y = left + ((column + 0.5) * CELL - start) / zoom, top + (row + 0.5) * CELL / zoom
                x1, y1 = max(x - cells[row, column, 1] / zoom, 0.0), max(y - cells[row, column, 2] / zoom, 0.0)
                x2, y2 = min(x + cells[row, column, 3] / zoom, width), min(y + cells[row, column, 4] / zoom, height)
                if min(x2 - x1, y2 - y1) * zoom <= 2:
                    continue
                cut_x = (left > seam and x1 < left + seam) or (right < width - seam and x2 > right - seam)
                cut_y = (top > seam and y1 < top + seam) or (bottom < height - seam and y2 > bottom - seam)
                score = (_CUT_SCORE if cut_x or cut_y else 1) / (1 + np.exp(-np.float64(cells[row, column, 0])))
                found[count] = x1, y1, x2, y2, score, 0.5 + _suitability(max(x2 - x1, y2 - y1) * zoom) / 2
                count += 1
    return found[:count]


@kernel
def objects_among(sightings: Doubles, crops: Doubles) -> tuple[Doubles, Doubles]:
    """Boxes (n, 4), each the vote of the sightings that agree, and their scores in (0, 1)."""
    quality = sightings[:, _SCORE] * sightings[:, _TRUST]
    order = np.argsort(-quality)
    seen = np.ascontiguousarray(sightings[order, :4])
    leaders = distinct(seen, _SAME_IOU, 1.0)
    boxes, scores = np.zeros((len(leaders), 4)), np.empty(len(leaders))
    for i, leader in enumerate(leaders):
        votes = support = 0.0
        for j in range(len(seen)):
            if seen[j, 0] < seen[leader, 2] and overlap(seen, leader, seen, j)[0] > _AGREEING_IOU:
                vote = quality[order[j]] ** 3
                for side in range(4):
                    boxes[i, side] += vote * seen[j, side]
                votes, support = votes + vote, support + sightings[order[j], _SCORE]
        boxes[i] /= votes
        best = quality[order[leader]]
        scores[i] = best * (1 - np.exp(-support / (best * _FULL_SUPPORT * max(_looks(boxes[i], crops), 1.0))))
    return boxes[scores > _LEAST_SCORE], scores[scores > _LEAST_SCORE]


@kernel
def _looks(box: Doubles, crops: Doubles) -> float:
    """How many of `crops` should have seen `box`."""
    x1, y1, x2, y2 = box
    looks = 0.0
    for c in range(len(crops)):
        if crops[c, LEFT] <= x1 and crops[c, TOP] <= y1 and crops[c, RIGHT] >= x2 and crops[c, BOTTOM] >= y2:
            looks += _suitability(max(x2 - x1, y2 - y1) * crops[c, ZOOM])
    return looks


@kernel
def _suitability(size_px: float) -> float:
    low, rising, falling, high = _SUITABLE_PX
    log_size = np.log(size_px)
    return float(max(min((log_size - low) / (rising - low), (high - log_size) / (high - falling), 1.0), 0.0))
