"""Incidents, which gather the alerting events of one place, and the messages that tell people of them."""

import enum
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.domain.events import Event, EventDetails, EventType
from app.domain.geometry import Box
from app.domain.results import PERSON
from app.domain.shapes import Line, Zone
from app.domain.streams import StreamSpec

FAULTS = EventType.CAMERA_OFFLINE, EventType.CAMERA_TAMPERED, EventType.CAMERA_BLIND

Cause = Literal["opened", "worse", "reminder", "test"]

Place = tuple[str, str | None]
"""A stream, and the key of one of its shapes. None stands for the camera itself."""


class IncidentState(enum.StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    FALSE_ALARM = "false_alarm"


class IncidentFacts(BaseModel):
    id: int
    stream: str
    zone: str | None = Field(description="Null for a line, and for a fault of the camera")
    zone_id: str | None
    line: str | None
    line_id: str | None
    started: datetime
    ended: datetime | None = Field(default=None, description="Null while it goes on")
    state: IncidentState = IncidentState.OPEN
    keep: bool = Field(default=False, description="Retention leaves it, its events and its evidence alone")
    handled_by: str | None = Field(default=None, description="The name of the token that last set `state`")
    types: list[EventType] = Field(default=[], description="Of its alerting events, in order of first appearance")
    events: int = Field(default=0, description="How many alerting events it has")
    people: int | None = Field(default=None, description="The most that were in the zone at one of them")
    clip_error: str | None = Field(default=None, description="Why its clip is missing, or was cut short")


class Incident(IncidentFacts):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    first: Event
    worst: Event
    told: Event  # the subject of the last message
    told_at: datetime
    told_people: int = 1  # the most in any message, of this incident or of those just before it in its place
    active_at: datetime
    reminded: bool = False
    motionless: dict[int, Box | None] = {}  # by track; None until the track's box is known

    @property
    def place(self) -> Place:
        return place_of(self.first)

    @property
    def is_fault(self) -> bool:
        return self.first.type in FAULTS


class Message(BaseModel):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    id: int
    time: datetime
    cause: Cause
    incident: int | None
    event: Event
    jpeg: bytes | None = Field(default=None, exclude=True, repr=False)  # for when the disk fails


def place_of(event: Event) -> Place:
    return event.stream, event.zone_id or event.line_id or event.zone or event.line


def shape_of(event: EventDetails, spec: StreamSpec) -> Zone | Line | None:
    shapes = spec.zones if event.zone else spec.lines
    key = event.zone_id or event.line_id or event.zone or event.line
    return next((shape for shape in shapes if shape.key == key), None)


def with_label(event: Event, spec: StreamSpec) -> Event:
    """`people` counts the objects of all the zone's labels, so a message must name them all."""
    zone = shape_of(event, spec)
    if isinstance(zone, Zone) and zone.labels != [PERSON] and (event.label is None or (event.people or 0) > 1):
        return event.model_copy(update={"label": " or ".join(zone.labels)})
    return event


def is_alerting(event: EventDetails, spec: StreamSpec) -> bool:
    """A zone with a limit of its own alerts on that, and not on entry."""
    if event.type in FAULTS:
        return True
    shape = shape_of(event, spec)
    if shape is None or not shape.alert or event.type is EventType.ZONE_LEFT:
        return False
    return not (event.type is EventType.ZONE_ENTERED and isinstance(shape, Zone) and shape.has_limit)
