"""Times in a query."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from app.domain.site import SiteSettings
from app.store.times import to_ms

_SPACED_OFFSET = re.compile(r"(?<=:\d\d)((?:\.\d+)?) (\d\d:?\d\d)$")
_BARE_NUMBER = re.compile(r"[-+]?[\d.]+")


def _as_meant(typed: object) -> object:
    """The + of an offset, typed into an address, arrives as a space. A year alone would be read as Unix seconds."""
    if isinstance(typed, str) and _BARE_NUMBER.fullmatch(typed.strip()):
        raise ValueError("give a date or a time, such as 2030-05-17T18:30, not a bare number")
    return _SPACED_OFFSET.sub(r"\1+\2", typed.strip()) if isinstance(typed, str) else typed


def _check_year(time: datetime) -> datetime:
    if not 1970 <= time.year < 9000:
        raise ValueError("give a time from 1970 on, such as 2030-05-17T18:30")
    return time


Time = Annotated[datetime, BeforeValidator(_as_meant), AfterValidator(_check_year)]


def site_ms(time: datetime | None, site: SiteSettings) -> int | None:
    """A time with no offset is the site's."""
    if time is None:
        return None
    return to_ms(time if time.tzinfo else time.replace(tzinfo=site.zone).astimezone())
