"""Events as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import tzinfo

from app.domain.events import Event
from app.domain.site import zone_text

# A new column goes last, so that no spreadsheet's references shift.
_COLUMNS = [
    *("stream", "type", "zone", "line", "direction", "track_id", "people", "duration_s", "missing", "reason"),
    *("frame", "destination", "snapshot", "label", "zone_id", "line_id", "time_zone"),
]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def header() -> str:
    """The byte order mark is what makes Excel read UTF-8."""
    return "\ufeff" + _lines([["id", "time", "local_time", *_COLUMNS]])


def rows(events: Sequence[Event], zone: tzinfo | None) -> str:
    return _lines(_row(event, zone) for event in events)


def _row(event: Event, zone: tzinfo | None) -> list[object]:
    local = event.time.astimezone(zone)
    times = event.time.isoformat(timespec="milliseconds"), f"{local:%Y-%m-%d %H:%M:%S}"
    fields = vars(event) | {"time_zone": zone_text(local)}
    return [event.id, *times, *(_cell(fields[name]) for name in _COLUMNS)]


def _cell(value: object) -> object:
    """A spreadsheet would run a zone's name as a formula."""
    if isinstance(value, list):
        return " ".join(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _lines(table: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()
