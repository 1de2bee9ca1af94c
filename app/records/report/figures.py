"""What a report says. A figure for time that was not watched is null, and never zero."""

from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float | None, Field(description="From 0 to 1, rounded down; null if there was no time to watch")]


class Watch(BaseModel):
    """Time before a camera was added is in neither sum."""

    watched_s: float
    unwatched_s: float
    watched_share: Share


class PeopleHour(BaseModel):
    hour: int = Field(description="Of the site's day")
    watched_share: Share
    mean: float | None = Field(description="People in the picture, over the time that was watched")
    peak: int | None = Field(description="The most that stayed in one picture for half a second")


class Gear(BaseModel):
    """In person-seconds, which add up to `person_s`."""

    worn_s: float
    not_worn_s: float
    unknown_s: float


class People(BaseModel):
    person_s: float = Field(description="The time that each person was in view, summed")
    peak: int
    hours: list[PeopleHour]
    helmet: Gear
    vest: Gear


class _Flow(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    watched_share: Share
    inward: int | None = Field(serialization_alias="in")
    outward: int | None = Field(serialization_alias="out")


class FlowHour(_Flow):
    hour: int = Field(description="Of the site's day")


class LineFlow(_Flow):
    """One label's crossings. Time before the line was drawn, or after it was retired, counts as not watched."""

    id: str
    name: str
    label: str
    retired: datetime | None
    scheduled: bool = Field(description="It now has a schedule, outside which it counts nothing")
    hours: list[FlowHour]


class CameraReport(Watch):
    name: str
    title: str = Field(description="Its `display_name`, or else its name")
    added: datetime | None
    watched_by_day: list[Share] = Field(description="For each of the report's `days`")
    people: People | None = Field(description="Null if it never looked for people in the period")
    lines: list[LineFlow]


class Outcomes(BaseModel):
    total: int
    open: int
    acknowledged: int
    false_alarm: int


class PlaceIncidents(Outcomes):
    stream: str
    zone: str | None = Field(description="The name of a zone or a line; null for faults of the camera")
    types: dict[str, int] = Field(description="By the type of each incident's worst event")


class Incidents(Outcomes):
    places: list[PlaceIncidents] = Field(description="Those that had any, the busiest first")


class Report(Watch):
    site: str | None
    time_zone: str
    since: datetime
    until: datetime
    days: list[date]
    people: People | None = Field(description="Summed over the cameras, so someone whom two of them see counts twice")
    incidents: Incidents
    cameras: list[CameraReport]
