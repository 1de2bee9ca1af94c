"""What holds for the whole site."""

import functools
import unicodedata
from datetime import date, datetime, timedelta, timezone
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.domain.addresses import HttpUrl
from app.domain.shapes import ShapeName

_LONGEST_IN_FILE_NAMES = 48  # of up to four bytes each, in a name of 255


@functools.cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def _find_zone(typed: str) -> str:
    if name := _zone_names().get(typed.strip().replace(" ", "_").lower()):
        return name
    raise ValueError("no such time zone: give its region and city, such as Europe/London or America/New_York")


def zone_text(local: datetime) -> str:
    """Such as "Europe/London (UTC+01:00)". The machine's own zone has only its offset."""
    offset = str(timezone(local.utcoffset() or timedelta()))
    return f"{local.tzinfo} ({offset})" if isinstance(local.tzinfo, ZoneInfo) and local.tzinfo.key != offset else offset


RetentionDays = Annotated[float, Field(gt=0, le=3650)]
RetentionMb = Annotated[float, Field(gt=0, le=1e7)]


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
    retention_days: RetentionDays = Field(default=30, strict=True, description="The age of the oldest event")
    retention_mb: RetentionMb = Field(default=2000, strict=True, description="Disk for events and evidence")

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else None

    def file_stem(self, subject: str, first: date, last: date) -> str:
        """Such as "Riverside-events-2030-05-13-to-2030-05-19", in characters that any file system takes."""
        letters = (each if unicodedata.category(each)[0] in "LMN" else " " for each in self.name or "")
        site = "-".join("".join(letters).split())[:_LONGEST_IN_FILE_NAMES] or "mspw"
        return f"{site}-{subject}-{first}" + (f"-to-{last}" if last > first else "")


class SiteWithWrongClock(SiteSettings):
    """What workers are told while the time of day cannot be believed."""

    clock_is_wrong: ClassVar[bool] = True
