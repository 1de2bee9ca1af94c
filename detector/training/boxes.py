"""Arithmetic on (n, 4) arrays of x1, y1, x2, y2."""

import numpy as np

from detector.arrays import Floats, Mask


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def sizes(boxes: Floats) -> Floats:
    """The longer sides."""
    longer: Floats = np.maximum(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])
    return longer


def intersections(first: Floats, second: Floats) -> Floats:
    """The areas that the boxes share, with broadcasting."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    shared: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, with broadcasting."""
    shared = intersections(first, second)
    return np.asarray(shared / np.maximum(areas(first) + areas(second) - shared, 1e-6), np.float32)


def is_whole(boxes: Floats, width: int, height: int) -> Mask:
    """Which boxes keep clear of the edges of their photo, which would cut an object short."""
    margin = 0.025 * max(width, height)
    return np.asarray(((boxes[:, :2] > margin) & (boxes[:, 2:] < (width - margin, height - margin))).all(axis=1))
