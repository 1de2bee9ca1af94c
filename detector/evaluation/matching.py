"""Which of one frame's detections are hits, by the protocol of Dollár, Wojek, Schiele and Perona (2012)."""

import numpy as np

from detector.arrays import Doubles, Mask
from detector.boxes import overlaps
from detector.detections import Detections
from detector.evaluation.labelled import LabelledFrame, LabelledSet

# An overlap must exceed its limit by more than rounding error.
_ROUNDING = 1e-12
# A box this much shorter than the min height can still be a fair match for an object of that height.
_HEIGHT_SLACK = 1.25


def match_frame(found: Detections, frame: LabelledFrame, protocol: LabelledSet) -> tuple[Doubles, Mask]:
    """The scores of the detections that count, best first, and whether each is a hit."""
    heights = found.boxes_xyxy[:, 3] - found.boxes_xyxy[:, 1]
    found = found[(found.labels == protocol.label) & (heights >= protocol.min_height / _HEIGHT_SLACK)]
    found = found[np.argsort(-found.scores, kind="stable")]
    boxes = reshaped(found.boxes_xyxy, protocol.aspect)
    hits = _assign(overlaps(boxes, reshaped(frame.objects, protocol.aspect))[0], protocol.iou + _ROUNDING)
    counted = hits | ~_mostly_inside(boxes, frame.ignored)
    return found.scores[counted], hits[counted]


def reshaped(boxes: Doubles, aspect: float | None) -> Doubles:
    boxes = np.array(boxes, np.float64)
    if aspect is not None:
        middles, widths = (boxes[:, 0] + boxes[:, 2]) / 2, aspect * (boxes[:, 3] - boxes[:, 1])
        boxes[:, 0], boxes[:, 2] = middles - widths / 2, middles + widths / 2
    return boxes


def _assign(iou: Doubles, least: float) -> Mask:
    """In turn, each detection (a row) takes the free object (a column) that it overlaps most."""
    hits, free = np.zeros(len(iou), np.bool_), np.ones(iou.shape[1], np.bool_)
    for row in np.flatnonzero((iou > least).any(axis=1)):
        best = np.argmax(iou[row] * free)
        if free[best] and iou[row, best] > least:
            hits[row], free[best] = True, False
    return hits


def _mostly_inside(boxes: Doubles, regions: Doubles) -> Mask:
    areas, region_areas = (np.prod(each[:, 2:] - each[:, :2], axis=1) for each in (boxes, regions))
    shared = overlaps(boxes, regions)[1] * np.minimum.outer(areas, region_areas)
    return np.asarray((shared > (0.5 + _ROUNDING) * areas[:, None]).any(axis=1))
