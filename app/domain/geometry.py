"""Points against polygons and lines, with y pointing down."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from detector.arrays import Doubles

XY = tuple[float, float]
Size = tuple[int, int]
Box = tuple[float, float, float, float]  # x1, y1, x2, y2

# Feet below the picture are placed this far inside it, where a zone drawn by hand to the edge will reach.
_EDGE = 0.01


def foot_of(box: Sequence[float], size: Size) -> XY:
    """The middle of the box's lower side, in pixels."""
    return (box[0] + box[2]) / 2, min(box[3], (1 - _EDGE) * size[1])


def covered_share(box: Sequence[float], other: Sequence[float]) -> float:
    """How much of `box` lies inside `other`."""
    width, height = min(box[2], other[2]) - max(box[0], other[0]), min(box[3], other[3]) - max(box[1], other[1])
    return width * height / ((box[2] - box[0]) * (box[3] - box[1])) if width > 0 and height > 0 else 0.0


def overlap(box: Box, other: Box) -> float:
    """Intersection over union."""
    shares = covered_share(box, other), covered_share(other, box)
    return 1 / (1 / shares[0] + 1 / shares[1] - 1) if all(shares) else 0.0


class Outline:
    """A polygon given in fractions, laid on a picture of `size`."""

    def __init__(self, polygon: Sequence[XY], size: Size) -> None:
        self._corners = (np.array(polygon) * size).astype(np.float32)

    def depth(self, point: XY) -> float:
        """The distance to the outline in pixels: positive inside, negative outside."""
        return cv2.pointPolygonTest(self._corners, point, True)


class Bearing(NamedTuple):
    """A point's place against a line. `along` is 0 at the line's first point and 1 at its second."""

    along: float
    across: float  # pixels; positive on the right hand of someone who walks along the line


class Segment:
    """A line given in fractions, laid on a picture of `size`."""

    def __init__(self, points: Sequence[XY], size: Size) -> None:
        self._start, end = (complex(x * size[0], y * size[1]) for x, y in points)
        self._span = end - self._start

    def bearing(self, point: XY) -> Bearing:
        relative = (complex(*point) - self._start) / self._span
        return Bearing(relative.real, relative.imag * abs(self._span))


def side_of(bearing: Bearing) -> int:
    return 1 if bearing.across > 0 else -1


def passes_through(before: Bearing, after: Bearing) -> bool:
    """Whether a straight step crosses the line between its ends."""
    if side_of(before) == side_of(after):
        return False
    share = before.across / (before.across - after.across)
    return 0 <= before.along + share * (after.along - before.along) <= 1


def area_of(polygon: Sequence[XY]) -> float:
    return cv2.contourArea(np.array(polygon, np.float32))


def crosses_itself(polygon: Sequence[XY]) -> bool:
    """Sides that only touch do not count."""
    starts = np.array(polygon)
    ends = np.roll(starts, -1, axis=0)

    def turns(points: Doubles) -> Doubles:
        sides, offsets = (ends - starts)[:, None], points[None] - starts[:, None]
        return np.asarray(sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0])

    straddles = turns(starts) * turns(ends) < -1e-18
    return bool((straddles & straddles.T).any())
