"""Events as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import tzinfo

from app.domain.events import Event, EventDetails

_DETAILS = [name for name in EventDetails.model_fields if name != "type"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def header() -> str:
    """The byte order mark is what makes Excel read UTF-8."""
    return "\ufeff" + _lines([["id", "time", "local_time", "stream", "type", *_DETAILS, "snapshot"]])


def rows(events: Sequence[Event], zone: tzinfo | None) -> str:
    return _lines(_row(event, zone) for event in events)


def _row(event: Event, zone: tzinfo | None) -> list[object]:
    times = event.time.isoformat(timespec="milliseconds"), f"{event.time.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    details = (_cell(getattr(event, name)) for name in _DETAILS)
    return [event.id, *times, event.stream, event.type, *details, event.snapshot]


def _cell(value: object) -> object:
    """A spreadsheet would run a zone's name as a formula."""
    if isinstance(value, list):
        return " ".join(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _lines(table: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()
