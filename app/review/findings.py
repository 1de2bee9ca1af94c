"""A recording's events, joined into incidents as the service would join them."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from app.domain.events import Event, EventType
from app.domain.incidents import FAULTS, Incident, is_alerting, with_label
from app.domain.streams import StreamSpec
from app.records.grouping import QUIET, Grouping
from app.review.footage import Footage
from app.review.stretches import Happening


class Finding(NamedTuple):
    """An incident, with its place in its recording and the picture of its first event."""

    incident: Incident
    start_s: float
    end_s: float
    jpeg: bytes | None


def findings_in(footage: Footage, happenings: Iterable[Happening], spec: StreamSpec) -> list[Finding]:
    grouping, is_down, found = Grouping(), False, dict[int, tuple[Incident, Happening]]()

    def move_on_to(now: datetime) -> None:
        grouping.tick(now, lambda _: is_down, lambda _: False)

    for number, happening in enumerate(happenings, 1):
        event = Event(**dict(happening.event), id=number, time=footage.time_at(happening.offset_s), stream=spec.name)
        move_on_to(event.time)
        is_down = event.type in FAULTS or (is_down and event.type is not EventType.CAMERA_RESTORED)
        if is_alerting(event, spec):
            grouping.alert(with_label(event, spec), event.time)
        else:
            grouping.note(event, event.time)
        for incident in grouping.latest.values():
            found.setdefault(incident.id, (incident, happening))
    move_on_to(footage.time_at(footage.duration_s))
    return [
        Finding(incident, first.offset_s, _end_s(incident, footage), first.jpeg) for incident, first in found.values()
    ]


def _end_s(incident: Incident, footage: Footage) -> float:
    return min((incident.active_at + QUIET - footage.started).total_seconds(), footage.duration_s)
