"""Zones and lines, drawn in fractions of the frame."""

import math
import secrets
import unicodedata
from collections.abc import Sequence
from operator import attrgetter
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from app import limits
from app.domain.geometry import area_of, crosses_itself
from app.domain.results import PERSON
from app.domain.schedule import Period
from detector.gear import Item

PLANT = "plant"  # the label of machines and lorries

_LEAST_AREA, _LEAST_LENGTH = 1e-6, 1e-3
_SETTLING_S = 5.0  # in which a rule makes sure of a track, a crowd, a helmet, a fall or a machine's movement


def _explain_fraction(value: object) -> object:
    if isinstance(value, int | float) and not 0 <= value <= 1:
        raise ValueError("give points as fractions of the frame, from 0 to 1, and not in pixels")
    return value


def _tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= 64 or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise ValueError("give a name of 1 to 64 visible characters")
    return name


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Fraction = Annotated[float, Field(ge=0, le=1, strict=True), BeforeValidator(_explain_fraction)]
Point = tuple[Fraction, Fraction]
ShapeName = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_tidy_name)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str | None = Field(default=None, max_length=64, description="Given by the service. Without one, `name` is used")
    name: ShapeName
    schedule: list[Period] = Field(default=[], max_length=32, description="When it is armed; empty for always")
    labels: list[Annotated[str, Field(min_length=1, max_length=64)]] = Field(
        default=[PERSON], min_length=1, max_length=limits.MODELS, description="The objects that its rules apply to"
    )
    min_score: float | None = Field(
        default=None, ge=0, le=1, strict=True, description="An object counts once it has scored this much"
    )

    @property
    def key(self) -> str:
        """Its id, or its name if no service has stored it."""
        return self.id or self.name

    @property
    def needed_labels(self) -> set[str]:
        """What its rules need a model for."""
        return set(self.labels)


class Zone(Shape):
    polygon: list[Point] = Field(min_length=3, max_length=256, examples=[[[0.1, 0.5], [0.9, 0.5], [0.5, 1]]])
    ignore: bool = Field(default=False, strict=True, description="A mask: nothing that stands here is reported")
    alert: bool = Field(default=True, strict=True, description="False only records its events, and opens no incident")
    dwell_s: float | None = Field(
        default=None, ge=0, le=3600, strict=True, description="A shorter visit raises nothing"
    )
    loiter_s: float | None = Field(default=None, gt=0, le=86400, strict=True, description="Raise `loitering` past this")
    max_people: int | None = Field(default=None, ge=0, le=1000, strict=True, description="Raise `crowding` past this")
    require: list[Annotated[Item, BeforeValidator(_lower)]] = Field(
        default=[], max_length=len(Item), description="Raise `gear_missing` for someone seen without these"
    )
    down_s: float | None = Field(
        default=None, ge=1, le=3600, strict=True, description="Raise `person_down` for someone who lies still this long"
    )
    near_plant_m: float | None = Field(
        default=None, gt=0, le=50, strict=True, description="Raise `near_plant` this close to a moving machine"
    )

    @property
    def has_limit(self) -> bool:
        return bool(self.loiter_s or self.max_people is not None or self.require or self.down_s or self.near_plant_m)

    @property
    def needed_labels(self) -> set[str]:
        return {*self.labels, *([PERSON] if self.down_s else []), *([PERSON, PLANT] if self.near_plant_m else [])}

    @property
    def longest_wait_s(self) -> float:
        """The longest that its rules may need to watch before they raise an event."""
        return max(self.dwell_s or 0, self.loiter_s or 0, self.down_s or 0) + _SETTLING_S

    @field_validator("polygon")
    @classmethod
    def _check_outline(cls, polygon: list[Point]) -> list[Point]:
        if crosses_itself(polygon):
            raise ValueError("the outline crosses itself: list the corners in order around the zone")
        if area_of(polygon) < _LEAST_AREA:
            raise ValueError("the outline has no area")
        return polygon

    @model_validator(mode="after")
    def _check_mask(self) -> Self:
        if self.ignore and self.has_limit:
            raise ValueError(
                "an ignored zone raises nothing, so it takes no loiter_s, max_people, require, down_s or near_plant_m"
            )
        return self


class Line(Shape):
    """`in` is towards the right hand of someone who walks from the first point to the second."""

    points: tuple[Point, Point] = Field(examples=[[[0.5, 1], [0.5, 0]]])
    alert: bool = Field(default=False, strict=True, description="True opens an incident when it is crossed")

    @property
    def span(self) -> tuple[float, float]:
        """From the first point to the second."""
        (x1, y1), (x2, y2) = self.points
        return x2 - x1, y2 - y1

    @field_validator("points")
    @classmethod
    def _check_length(cls, points: tuple[Point, Point]) -> tuple[Point, Point]:
        if math.dist(*points) < _LEAST_LENGTH:
            raise ValueError("the line has no length")
        return points


AShape = TypeVar("AShape", bound=Shape)
Shapes = TypeVar("Shapes", bound=Sequence[Shape])


def named_apart(shapes: Shapes) -> Shapes:
    names = [shape.name for shape in shapes]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two are named {twice!r}")
    return shapes


def new_shape_id() -> str:
    return secrets.token_hex(6)


def identified(sent: Sequence[AShape], stored: Sequence[AShape]) -> list[AShape]:
    """`sent`, each with the id of the stored shape that it continues, or else a new one.

    Shapes are matched by id, then by name. One that matches in both comes first, since a copy carries its model's id.
    """
    unclaimed, ids = list(stored), dict[int, str | None]()
    for compared in attrgetter("id", "name"), attrgetter("id"), attrgetter("name"):
        for index, shape in enumerate(sent):
            if index not in ids and (old := next((old for old in unclaimed if compared(old) == compared(shape)), None)):
                unclaimed.remove(old)
                ids[index] = old.id
    return [shape.model_copy(update={"id": ids.get(index) or new_shape_id()}) for index, shape in enumerate(sent)]
