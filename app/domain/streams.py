"""What a user says about a stream, and the states it can be in."""

import enum
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from app import limits
from app.domain.search_options import StreamSearch
from app.domain.shapes import Line, ShapeName, Zone, identified, named_apart
from app.domain.view import Aspect, Rotation, View
from app.errors import InputError
from detector.catalog import DEFAULT_MODEL

NAME_LENGTH = 64
_NAME = rf"^[A-Za-z0-9][A-Za-z0-9_.-]{{0,{NAME_LENGTH - 1}}}$"


def _explain_name(name: object) -> object:
    if isinstance(name, str) and not re.fullmatch(_NAME, name):
        raise ValueError(f"use 1 to {NAME_LENGTH} letters, digits and - _ . with no spaces, such as north-gate")
    return name


Name = Annotated[str, Field(pattern=_NAME, examples=["gate"]), BeforeValidator(_explain_name)]
SourceText = Annotated[
    str,
    Field(
        min_length=1,
        max_length=1000,
        description="An rtsp(s):// or http(s):// address, a local camera, or a file in the media folder",
        examples=["gate.mp4"],
    ),
    AfterValidator(str.strip),
]


class State(enum.StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    RECONNECTING = "reconnecting"
    ENDED = "ended"
    FAILED = "failed"


class StreamSpec(StreamSearch):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, hide_input_in_errors=True)

    name: Name
    display_name: ShapeName | None = Field(default=None, description="What people call it", examples=["North gate"])
    source: SourceText = Field(repr=False)
    fps: float = Field(default=10, ge=0.1, le=120, description="At most this many frames a second")
    loop: bool = Field(default=False, description="Play a file again when it ends")
    realtime: bool = Field(default=True, description="False searches every frame of a file, at full speed")
    models: list[str] = Field(default=[DEFAULT_MODEL], min_length=1, max_length=limits.MODELS)
    zones: Annotated[list[Zone], AfterValidator(named_apart)] = Field(default=[], max_length=64)
    lines: Annotated[list[Line], AfterValidator(named_apart)] = Field(default=[], max_length=64)
    aspect: Aspect | None = Field(default=None, description="The picture's true shape, before any rotation")
    rotation: Rotation = Field(default=0, description="Degrees clockwise that turn the picture upright")
    trial: bool = Field(default=False, description="It is only shown: it records nothing, and alerts nobody")

    @property
    def title(self) -> str:
        return self.display_name or self.name

    @property
    def view(self) -> View:
        return View(self.aspect, self.rotation)

    @property
    def rule_labels(self) -> set[str]:
        """What its zones and lines need a model for."""
        shapes = [*self.lines, *(zone for zone in self.zones if not zone.ignore)]
        return {label for shape in shapes for label in shape.needed_labels}

    def check_labels(self, found: set[str]) -> None:
        """`found` is what its models report."""
        if missing := self.rule_labels - found:
            raise InputError(
                f"its zones and lines need a model that finds {', '.join(sorted(missing))},"
                f" but its models find only {', '.join(sorted(found))}"
            )

    def with_shape_ids(self, stored: Self | None = None) -> Self:
        zones, lines = (stored.zones, stored.lines) if stored else ([], [])
        return self.model_copy(update={"zones": identified(self.zones, zones), "lines": identified(self.lines, lines)})
