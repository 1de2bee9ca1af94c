"""A decoded picture and its place in its source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2

from detector.arrays import Bytes
from detector.frame import Frame, Planes


@dataclass
class Picture:
    """`pixels` runs on first use, so that a picture that is never searched costs only its decoding.

    A video's picture has the latest `keyframe`, which may be a copy of itself. It is `damaged` if data has been lost
    since that.
    """

    pixels: Callable[[], Bytes | Planes]
    index: int = 0
    time_s: float = 0.0
    keyframe: "Picture | None" = None
    damaged: bool = False

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.pixels())


def shrunk(frame: Frame, max_width: int) -> Frame:
    """The frame at most that wide. Its planes are shrunk, which costs far less than converting them first."""
    if frame.width <= max_width:
        return frame
    width = max_width // 2
    height = max(round(frame.height * width / frame.width), 1)
    octave = (frame.width // max_width).bit_length() - 1
    planes = (
        cast(Bytes, cv2.resize(frame.plane(index, octave + (index > 0)), (scale * width, scale * height)))
        for index, scale in enumerate((2, 1, 1))
    )
    return Frame(Planes(*planes))
