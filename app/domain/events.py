"""What happened on the site."""

import enum
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from detector.gear import Item

Direction = Literal["in", "out"]


class EventType(enum.StrEnum):
    ZONE_ENTERED = "zone_entered"
    ZONE_LEFT = "zone_left"
    LOITERING = "loitering"
    CROWDING = "crowding"
    GEAR_MISSING = "gear_missing"
    PERSON_DOWN = "person_down"
    NEAR_PLANT = "near_plant"
    LINE_CROSSED = "line_crossed"
    CAMERA_OFFLINE = "camera_offline"
    CAMERA_ONLINE = "camera_online"
    CAMERA_TAMPERED = "camera_tampered"
    CAMERA_BLIND = "camera_blind"
    CAMERA_RESTORED = "camera_restored"
    TEST = "test"


class Cutoff(enum.StrEnum):
    """Why a visit ended though nobody was seen to leave. A camera's impairment is a reason too."""

    OFFLINE = "offline"
    RESTARTED = "restarted"
    ENDED = "ended"
    FAILED = "failed"
    NEW_SOURCE = "new_source"
    DISARMED = "disarmed"
    REMOVED = "removed"


class EventDetails(BaseModel):
    """What a rule raises. Stored as JSON: a new field needs a default, and any other change a migration."""

    type: EventType
    zone: str | None = None
    line: str | None = None
    direction: Direction | None = None
    track_id: int | None = None
    people: int | None = Field(default=None, description="In the zone")
    duration_s: float | None = Field(default=None, description="In the zone, lying still, or offline")
    missing: list[Item] | None = None
    reason: str | None = Field(
        default=None, description="Why a camera is offline, tampered or blind, or a visit was cut off"
    )
    frame: int | None = None
    destination: str | None = Field(default=None, description="The only one that a test goes to")
    label: str | None = Field(default=None, description="Of the object that has `track_id`")
    zone_id: str | None = None
    line_id: str | None = None


class Event(EventDetails):
    id: int = Field(description="Rises with each event, and is never used twice")
    time: datetime
    stream: str
    snapshot: str | None = Field(default=None, description="The path of its picture, while that is kept")

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)
