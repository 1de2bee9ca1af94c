"""Makes a picture upright, with square pixels."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import cv2
import numpy as np

from app import limits
from app.domain.view import MOST_ELONGATED, View, ratio_of
from detector.arrays import Bytes
from detector.frame import Planes

# Recorders halve one side of the picture, and seldom flag it.
_WIDESCREEN = (640, 720), (944, 1080), (960, 1080), (960, 1088), (1280, 1440), (1344, 1520), (1920, 2160)
_STANDARD = (352, 480), (352, 576), (704, 240), (704, 288), (720, 240), (720, 288), (1280, 1944), (1296, 1944)
_RECORDER_RATIOS = dict.fromkeys(_WIDESCREEN, 16 / 9) | dict.fromkeys(_STANDARD, 4 / 3)
_NEARLY_SQUARE = 0.02


class Geometry(NamedTuple):
    """A video's size as it is sent, its true width over height, and the anticlockwise turn that makes it upright."""

    width: int
    height: int
    ratio: float
    degrees: float

    @property
    def pixel_ratio(self) -> Fraction:
        return Fraction(self.ratio * self.height / self.width).limit_denominator(1000)

    def seen_as(self, view: View) -> "Geometry":
        ratio = ratio_of(view.aspect) if view.aspect else self.ratio
        return self._replace(ratio=ratio, degrees=self.degrees - view.rotation)


def flagged_ratio(width: int, height: int, pixel_ratio: float | None) -> float:
    """A video's true width over height. Encoders flag square pixels by default, so that says nothing."""
    if pixel_ratio and pixel_ratio != 1 and 1 / MOST_ELONGATED <= pixel_ratio <= MOST_ELONGATED:
        return pixel_ratio * width / height
    return _RECORDER_RATIOS.get((width, height), width / height)


def upright(planes: Planes, view: View, ratio: float | None = None, flagged_degrees: float = 0) -> Planes:
    """`ratio` and `flagged_degrees` (anticlockwise) are the source's own word on its shape and its turn."""
    if ratio := ratio_of(view.aspect) if view.aspect else ratio:
        planes = _stretched(planes, ratio)
    if quarter_turns := round((flagged_degrees - view.rotation) / 90) % 4:
        return Planes(*(np.ascontiguousarray(np.rot90(plane, quarter_turns)) for plane in planes))
    return planes


def _stretched(planes: Planes, ratio: float) -> Planes:
    """The squeezed side grows, so that no detail is lost."""
    height, width = planes.y.shape
    if math.isclose(width / height, ratio, rel_tol=_NEARLY_SQUARE):
        return planes
    sides = max(width, height * ratio), max(height, width / ratio)
    fit = min(math.sqrt(limits.VIDEO_PIXELS / math.prod(sides)), 1)
    half_width, half_height = (max(round(fit * side / 2), 1) for side in sides)
    sizes = ((scale * half_width, scale * half_height) for scale in (2, 1, 1))
    resize = partial(cv2.resize, interpolation=cv2.INTER_CUBIC)  # far people are lost in the blur of a linear one
    return Planes(*(cast(Bytes, resize(plane, size)) for plane, size in zip(planes, sizes, strict=True)))
