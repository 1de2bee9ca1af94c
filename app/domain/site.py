"""What holds for the whole site."""

import functools
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.domain.addresses import HttpUrl
from app.domain.shapes import ShapeName


@functools.cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def _find_zone(typed: str) -> str:
    if name := _zone_names().get(typed.strip().replace(" ", "_").lower()):
        return name
    raise ValueError("no such time zone: give its region and city, such as Europe/London or America/New_York")


class SiteSettings(BaseModel):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    clock_is_wrong: ClassVar[bool] = False

    name: ShapeName | None = Field(default=None, description="It begins each message", examples=["Riverside"])
    time_zone: Annotated[str, AfterValidator(_find_zone)] | None = Field(
        default=None, description="An IANA name; null for the machine's own", examples=["Europe/London"]
    )
    blur_heads: bool = Field(default=True, strict=True, description="In the snapshots of events")
    clips: bool = Field(default=True, strict=True, description="Keep a video of each incident, with faces unblurred")
    heartbeat_url: HttpUrl | None = Field(
        default=None, repr=False, description="Called every minute while the site is watched. Only admins see it whole"
    )
    retention_days: float = Field(default=30, gt=0, le=3650, strict=True, description="The age of the oldest event")
    retention_mb: float = Field(default=2000, gt=0, le=1e7, strict=True, description="Disk for events and evidence")

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else None


class SiteWithWrongClock(SiteSettings):
    """What workers are told while the time of day cannot be believed."""

    clock_is_wrong: ClassVar[bool] = True
