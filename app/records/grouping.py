"""Joins events into incidents, and decides when people are told. It keeps no clock, and touches no disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from app.domain.events import Event, EventType
from app.domain.incidents import Cause, Incident, IncidentState, Message, Place, place_of
from app.store.incidents import Link

QUIET = timedelta(minutes=1)
REMINDER = timedelta(minutes=10)
SETTLING = timedelta(seconds=30)  # people who arrive together are counted in one message
WORSE_FACTOR = 2
EVIDENCE_PICTURES = 10  # the first of an incident; those of its messages are evidence too
MOST_MOTIONLESS = 32
_COUNTED = EventType.ZONE_ENTERED, EventType.CROWDING
_MOST_UNSAVED = 1000


@dataclass
class Changes:
    incidents: dict[int, Incident] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.incidents or self.messages or self.links)

    def __add__(self, later: "Changes") -> "Changes":
        """Bounded, since changes gather for as long as the disk fails."""
        incidents = dict(list((self.incidents | later.incidents).items())[-_MOST_UNSAVED:])
        messages, links = self.messages + later.messages, self.links + later.links
        return Changes(incidents, messages[-_MOST_UNSAVED:], links[-_MOST_UNSAVED:])


class Grouping:
    """`latest` holds each place's last incident, for as long as it may join an event or owe a reminder.

    What must be stored gathers in `changes`.
    """

    def __init__(self, last_incident_id: int = 0, last_message_id: int = 0) -> None:
        self.latest: dict[Place, Incident] = {}
        self.changes = Changes()
        self.last_message_id = last_message_id
        self._last_incident_id = last_incident_id

    def alert(self, event: Event, now: datetime, jpeg: bytes | None = None) -> None:
        """An alerting event joins its place's incident, or opens one."""
        incident = self._ongoing(place_of(event)) or self._open(event, now)
        incident.events, incident.active_at = incident.events + 1, now
        incident.people = max(filter(None, [incident.people, event.people]), default=None)
        if event.type in _COUNTED and (event.people or 0) > (incident.worst.people or 0):
            incident.worst = event
        if event.track_id is not None and len(incident.motionless) < MOST_MOTIONLESS:
            incident.motionless.setdefault(event.track_id, None)
        self.changes.links.append(Link(event.id, incident.id, incident.events <= EVIDENCE_PICTURES))
        if event.type not in incident.types:
            self._tell(incident, "worse" if incident.types else "opened", event, now, jpeg)
            incident.types.append(event.type)
        elif event.type is EventType.PERSON_DOWN:  # each one may be a casualty
            self._tell(incident, "worse", event, now, jpeg)
        self.touch(incident)

    def note(self, event: Event, now: datetime) -> None:
        """Any other event is part of its place's story. Only an intruder's leaving prolongs the incident."""
        if event.type is EventType.TEST:
            self._add_message("test", None, event, now, None)
        elif incident := self._ongoing(place_of(event)):
            self.changes.links.append(Link(event.id, incident.id, is_evidence=False))
            if event.type is EventType.ZONE_LEFT and EventType.ZONE_ENTERED in incident.types:
                incident.active_at = now
                self.touch(incident)

    def tick(self, now: datetime, is_down: Callable[[str], bool], is_silenced: Callable[[Event], bool]) -> None:
        """`is_down` says whether a stream should be watching, and is not. An incident that is silenced ends."""
        for place, incident in list(self.latest.items()):
            is_still_down = incident.is_fault and incident.ended is None and is_down(incident.stream)
            if is_still_down:
                incident.active_at = now
            if incident.ended is None and abs(now - incident.active_at) >= QUIET:  # the clock may be set back
                self.end(incident, incident.active_at + QUIET)
            if is_silenced(incident.told):
                del self.latest[place]
                incident.reminded = True
                self.end(incident, now)
                continue
            if is_still_down or not incident.is_fault:
                self._follow_up(incident, now)
            if incident.ended and abs(now - incident.told_at) >= REMINDER:
                del self.latest[place]

    def end(self, incident: Incident, time: datetime) -> None:
        incident.ended = incident.ended or max(time, incident.started)
        self.touch(incident)

    def touch(self, incident: Incident) -> None:
        self.changes.incidents[incident.id] = incident

    def _ongoing(self, place: Place) -> Incident | None:
        incident = self.latest.get(place)
        return incident if incident and incident.ended is None else None

    def _open(self, event: Event, now: datetime) -> Incident:
        self._last_incident_id += 1
        earlier = self.latest.get(place_of(event))
        incident = self.latest[place_of(event)] = Incident(
            id=self._last_incident_id,
            **event.model_dump(include={"stream", "zone", "zone_id", "line", "line_id"}),
            started=event.time,
            first=event,
            worst=event,
            told=event,
            told_at=now,
            active_at=now,
            told_people=earlier.told_people if earlier else 1,
        )
        return incident

    def _follow_up(self, incident: Incident, now: datetime) -> None:
        """A reminder that fell due while the box was off is of no use any more."""
        waited = now - incident.told_at
        has_grown = (
            incident.worst.type in _COUNTED and (incident.worst.people or 0) >= WORSE_FACTOR * incident.told_people
        )
        if incident.ended is None and has_grown and waited >= SETTLING:
            self._tell(incident, "worse", incident.worst, now)
        elif incident.state is IncidentState.OPEN and not incident.reminded and REMINDER <= waited < 2 * REMINDER:
            incident.reminded = True
            self._add_message("reminder", incident.id, incident.told, now, None)
            self.touch(incident)

    def _tell(self, incident: Incident, cause: Cause, event: Event, now: datetime, jpeg: bytes | None = None) -> None:
        incident.told, incident.worst, incident.told_at = event, event, now
        if event.type in _COUNTED:
            incident.told_people = max(incident.told_people, event.people or 0)
        self.changes.links.append(Link(event.id, incident.id, is_evidence=True))
        self._add_message(cause, incident.id, event, now, jpeg)
        self.touch(incident)

    def _add_message(
        self, cause: Cause, incident_id: int | None, event: Event, now: datetime, jpeg: bytes | None
    ) -> None:
        self.last_message_id += 1
        self.changes.messages.append(
            Message(id=self.last_message_id, time=now, cause=cause, incident=incident_id, event=event, jpeg=jpeg)
        )
