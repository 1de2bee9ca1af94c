"""Zones and lines, drawn in fractions of the frame."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Point = tuple[Fraction, Fraction]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=64)


class Zone(Shape):
    polygon: list[Point] = Field(min_length=3, max_length=256)


class Line(Shape):
    points: tuple[Point, Point]
