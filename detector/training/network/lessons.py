"""What each of the two networks is shown. Sizes are the longer sides of objects, in the network's pixels."""

from typing import NamedTuple


class Lesson(NamedTuple):
    sizes: tuple[float, float]
    """The range that it learns."""
    usual_sizes: tuple[float, float]
    """The range in which the runtime shows it most objects."""
    enlarged_sizes: tuple[float, float] | None
    """The range to which a distant object is enlarged; None if it sees the camera's own pixels."""
    crop_scale: float
    """Its smallest crops, as a multiple of the subject's."""


JUDGING = Lesson(sizes=(22, 180), usual_sizes=(40, 132), enlarged_sizes=(40, 72), crop_scale=1)
STEERING = Lesson(sizes=(13, 68), usual_sizes=(22, 54), enlarged_sizes=None, crop_scale=1.15)
