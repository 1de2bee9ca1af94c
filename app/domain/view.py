"""How a source's pictures are to be shown, where the source does not say so rightly itself."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

MOST_ELONGATED = 8

Rotation = Literal[0, 90, 180, 270]


def ratio_of(aspect: str) -> float:
    """Width over height."""
    sides = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]{1,5})?):([0-9]{1,5}(?:\.[0-9]{1,5})?)", aspect)
    width, height = map(float, sides.groups()) if sides else (0, 0)
    if not 0 < max(width, height) <= MOST_ELONGATED * min(width, height):
        raise ValueError(f"give width and height, such as 16:9, with neither over {MOST_ELONGATED} times the other")
    return width / height


def _check_aspect(aspect: str) -> str:
    ratio_of(aspect)
    return aspect


Aspect = Annotated[str, Field(examples=["16:9"]), AfterValidator(_check_aspect)]


class View(NamedTuple):
    """`aspect` is the true shape of the picture as it is sent. It is then turned clockwise by `rotation`."""

    aspect: str | None = None
    rotation: int = 0
