"""Boxes (x1, y1, x2, y2) and windows (centre x, centre y, log size), where size is the longer side."""

import numpy as np

from detector.arrays import Doubles, Floats, Ints, kernel


@kernel
def to_boxes(windows: Doubles | Floats, log_aspects: Doubles) -> Doubles:
    """Boxes (n, 4) for `windows` (n, 3) whose log(width / height) are `log_aspects` (n,)."""
    boxes = np.empty((len(windows), 4))
    for i in range(len(windows)):
        x, y, log_size = windows[i]
        half_width = np.exp(log_size + min(log_aspects[i], 0.0)) / 2
        half_height = np.exp(log_size - max(log_aspects[i], 0.0)) / 2
        boxes[i] = x - half_width, y - half_height, x + half_width, y + half_height
    return boxes


@kernel
def to_windows(boxes: Doubles) -> tuple[Doubles, Doubles]:
    """The inverse of `to_boxes`."""
    windows, log_aspects = np.empty((len(boxes), 3)), np.empty(len(boxes))
    for i in range(len(boxes)):
        x1, y1, x2, y2 = boxes[i]
        windows[i] = (x1 + x2) / 2, (y1 + y2) / 2, np.log(max(x2 - x1, y2 - y1))
        log_aspects[i] = np.log((x2 - x1) / (y2 - y1))
    return windows, log_aspects


@kernel
def overlap(a: Doubles, i: int, b: Doubles, j: int) -> tuple[float, float]:
    """The area that a[i] and b[j] share, as a fraction of their union and of the smaller one."""
    width = min(a[i, 2], b[j, 2]) - max(a[i, 0], b[j, 0])
    height = min(a[i, 3], b[j, 3]) - max(a[i, 1], b[j, 1])
    if width <= 0 or height <= 0:
        return 0.0, 0.0
    area_a, area_b = (a[i, 2] - a[i, 0]) * (a[i, 3] - a[i, 1]), (b[j, 2] - b[j, 0]) * (b[j, 3] - b[j, 1])
    shared = width * height
    return shared / (area_a + area_b - shared), shared / min(area_a, area_b)


@kernel
def overlaps(a: Doubles, b: Doubles) -> tuple[Doubles, Doubles]:
    """For every pair, (len(a), len(b)): intersection over union, and intersection over the smaller area."""
    iou, cover = np.empty((len(a), len(b))), np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            iou[i, j], cover[i, j] = overlap(a, i, b, j)
    return iou, cover


@kernel
def distinct(boxes: Doubles, max_iou: float, max_cover: float) -> Ints:
    """Indices of the `boxes` (best first) that overlap no better surviving box by more than the limits."""
    kept, count = np.empty(len(boxes), np.int64), 0
    for i in range(len(boxes)):
        for j in kept[:count]:
            iou, cover = overlap(boxes, i, boxes, j)
            if iou > max_iou or cover > max_cover:
                break
        else:
            kept[count] = i
            count += 1
    return kept[:count]
