"""What each cell should have said: task-aligned assignment (Feng et al., TOOD, 2021), with regions to ignore."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Bytes, Floats, Ints, Mask, kernel
from detector.training.network.contract import STRIDE
from detector.training.network.mosaic import Batch

_CELLS_PER_OBJECT = 8
BACKGROUND, NEAR, UNKNOWN = 0, 1, 2
"""A cell's box is on nothing; is on an object, though not well enough; or is somewhere that has no labels."""


@dataclass(frozen=True)
class Targets:
    """Arrays over (canvas, row, column)."""

    quality: Floats
    """The wanted score: up to the best IoU that any of an object's cells reached, and 0 for the unassigned."""
    distances: Floats
    """For assigned cells, the wanted left, top, right and bottom."""
    kind: Bytes
    """For the unassigned: BACKGROUND, NEAR or UNKNOWN."""


def assign(cells: Floats, batch: Batch) -> Targets:
    """The targets for the network's `cells` (n, rows, columns, 5) on `batch`."""
    shape = cells.shape[:3]
    targets = Targets(np.zeros(shape, np.float32), np.zeros((*shape, 4), np.float32), np.zeros(shape, np.uint8))
    for index, labels in enumerate(batch.labels):
        _assign_objects(cells[index], labels.objects, targets.quality[index], targets.distances[index])
        _sort_cells(
            cells[index], labels.objects, labels.regions, labels.giants, batch.complete[index], targets.kind[index]
        )
    return targets


@kernel
def _overlap(cells: Floats, row: int, column: int, box: Floats) -> tuple[float, float]:
    """The area that a cell's box shares with `box`: over their union, and over its own area."""
    x, y = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE
    left, top = max(cells[row, column, 1], 0.5), max(cells[row, column, 2], 0.5)
    right, bottom = max(cells[row, column, 3], 0.5), max(cells[row, column, 4], 0.5)
    width = max(min(x + right, box[2]) - max(x - left, box[0]), 0.0)
    shared = width * max(min(y + bottom, box[3]) - max(y - top, box[1]), 0.0)
    own = (left + right) * (top + bottom)
    return shared / (own + (box[2] - box[0]) * (box[3] - box[1]) - shared), shared / own


@kernel
def _span(low: float, high: float, count: int) -> tuple[int, int]:
    """The cells whose centres lie between two edges, or else the one between them."""
    first, end = int(np.ceil(low / STRIDE - 0.5)), min(int(np.floor(high / STRIDE - 0.5)) + 1, count)
    middle = int((low + high) / (2 * STRIDE))
    return (first, end) if first < end else (middle, middle + 1)


@kernel
def _candidates(cells: Floats, box: Floats) -> tuple[Ints, Floats, Floats]:
    """The best aligned cells inside `box`: their rows and columns, their IoUs and their alignments."""
    top, bottom = _span(box[1], box[3], cells.shape[0])
    left, right = _span(box[0], box[2], cells.shape[1])
    count = (bottom - top) * (right - left)
    places, ious, aligned = np.empty((count, 2), np.int64), np.empty(count, np.float32), np.empty(count, np.float32)
    for index in range(count):
        row, column = top + index // (right - left), left + index % (right - left)
        places[index, 0], places[index, 1] = row, column
        ious[index] = _overlap(cells, row, column, box)[0]
        aligned[index] = ious[index] ** 4 / np.sqrt(1 + np.exp(-max(cells[row, column, 0], -20))) + 1e-12
    best = np.argsort(-aligned)[:_CELLS_PER_OBJECT]
    return places[best], ious[best], aligned[best]


@kernel
def _assign_objects(cells: Floats, objects: Floats, quality: Floats, distances: Floats) -> None:
    """A cell that two objects want goes to the one whose box it is nearer."""
    held = np.full(quality.shape, -1.0)
    for box in objects:
        places, ious, aligned = _candidates(cells, box)
        for index in range(len(places)):
            row, column = places[index, 0], places[index, 1]
            if ious[index] > held[row, column]:
                held[row, column] = ious[index]
                quality[row, column] = max(ious.max() * aligned[index] / aligned[0], 0.01)
                x, y = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE
                distances[row, column, 0], distances[row, column, 1] = x - box[0], y - box[1]
                distances[row, column, 2], distances[row, column, 3] = box[2] - x, box[3] - y


@kernel
def _most_overlap(cells: Floats, row: int, column: int, boxes: Floats) -> tuple[float, float]:
    most_iou = most_share = 0.0
    for index in range(len(boxes)):
        iou, share = _overlap(cells, row, column, boxes[index])
        most_iou, most_share = max(most_iou, iou), max(most_share, share)
    return most_iou, most_share


@kernel
def _sort_cells(cells: Floats, objects: Floats, regions: Floats, giants: Floats, complete: Mask, kind: Bytes) -> None:
    for row in range(kind.shape[0]):
        for column in range(kind.shape[1]):
            iou, share = _most_overlap(cells, row, column, objects)
            region_iou, region_share = _most_overlap(cells, row, column, regions)
            excused = region_iou > 0.3 or region_share > 0.6 or _most_overlap(cells, row, column, giants)[0] > 0.45
            if iou < 0.5 and (excused or not (complete[row, column] or share > 0.7)):
                kind[row, column] = UNKNOWN
            elif iou > 0.2:
                kind[row, column] = NEAR
