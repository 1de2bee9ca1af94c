"""A decoded picture and its place in its source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from detector.frame import Frame


@dataclass
class Picture:
    """`convert` runs on first use, so that a picture that is never searched costs only its decoding."""

    convert: Callable[[], Frame]
    index: int = 0
    time_s: float = 0.0

    @cached_property
    def frame(self) -> Frame:
        return self.convert()

    def shed_features(self) -> None:
        """Keep only the pixels. What the classifiers derived from them is several times larger."""
        self.frame = Frame(self.frame.planes)
