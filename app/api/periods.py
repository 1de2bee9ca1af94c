"""Times in a query."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from app.site.settings import SiteSettings
from app.store.times import to_ms

_SPACED_OFFSET = re.compile(r"(?<=:\d\d)((?:\.\d+)?) (\d\d:?\d\d)$")


def _restore_plus(typed: object) -> object:
    """The + of an offset, typed into an address, arrives as a space."""
    return _SPACED_OFFSET.sub(r"\1+\2", typed.strip()) if isinstance(typed, str) else typed


def _check_year(time: datetime) -> datetime:
    if not 1970 <= time.year < 9000:
        raise ValueError("give a time from 1970 on, such as 2030-05-17T18:30")
    return time


Time = Annotated[datetime, BeforeValidator(_restore_plus), AfterValidator(_check_year)]


def site_ms(time: datetime | None, site: SiteSettings) -> int | None:
    """A time with no offset is the site's."""
    if time is None:
        return None
    return to_ms(time if time.tzinfo else time.replace(tzinfo=site.zone).astimezone())
