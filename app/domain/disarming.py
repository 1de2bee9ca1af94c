"""Spells in which zones and lines open no incident. Their events are recorded all the same."""

from datetime import datetime, timedelta

from pydantic import Field

from app import limits
from app.domain.scope import Scope

_CLOCK_SLACK = timedelta(minutes=1)


class DisarmRequest(Scope):
    minutes: float = Field(gt=0, le=limits.DISARM_MINUTES, strict=True, examples=[30])


class Disarming(Scope):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    id: str
    since: datetime
    until: datetime
    by: str = Field(description="The name of the token or the destination that asked")

    def holds_at(self, now: datetime) -> bool:
        """A clock that has been set back, as to 1970 by a power cut, ends it too."""
        return self.since - _CLOCK_SLACK <= now < self.until
