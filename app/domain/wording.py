"""Events and messages in words, for someone who reads them on a phone."""

from collections.abc import Sequence
from datetime import datetime

from app.domain.events import Event, EventType
from app.domain.incidents import Message
from app.domain.results import PERSON
from app.domain.site import SiteSettings

SUMMARY_LINES = 10

_PLURALS = {PERSON: "people"}
_OPENINGS = {"worse": "Worse: ", "reminder": "Not acknowledged: "}
_PICTURES = {"no_signal": "no signal", "dark": "a dark picture", "frozen": "a frozen picture"}


def describe(event: Event) -> str:
    """Such as "2 people in Exclusion"."""
    one, all_of_them = _count(1, event.label), _count(event.people or 1, event.label)
    match event.type:
        case EventType.ZONE_ENTERED:
            return f"{all_of_them} in {event.zone}"
        case EventType.LOITERING:
            return f"{one} loitering in {event.zone}"
        case EventType.CROWDING:
            return f"{all_of_them} in {event.zone}, over its limit"
        case EventType.GEAR_MISSING:
            return f"{one} without a {' or a '.join(event.missing or [])} in {event.zone}"
        case EventType.PERSON_DOWN:
            return f"1 person down and not moving in {event.zone}"
        case EventType.NEAR_PLANT:
            return f"1 person near moving plant in {event.zone}"
        case EventType.LINE_CROSSED:
            return f"{one} crossed {event.line}, going {event.direction}"
        case EventType.CAMERA_OFFLINE:
            return f"the camera is offline ({event.reason})"
        case EventType.CAMERA_TAMPERED:
            return f"the camera has been {event.reason}"
        case EventType.CAMERA_BLIND:
            return f"the camera has {_PICTURES.get(str(event.reason), f'a {event.reason} picture')}"
        case EventType.TEST:
            return "a test from mspw, whose alerts will arrive here"
    return " in ".join(filter(None, [event.type.replace("_", " "), event.zone]))


def message_text(message: Message, site: SiteSettings, now: datetime) -> str:
    """Such as "Riverside, gate: 2 people in Exclusion, 02:14"."""
    return _OPENINGS.get(message.cause, "") + _line(message.event, site.name, site, now)


def summary_text(messages: Sequence[Message], site: SiteSettings, now: datetime) -> str:
    """One line for each of the latest incidents, newest first."""
    latest = {message.incident: message.event for message in messages}
    events = sorted(latest.values(), key=lambda event: event.time, reverse=True)
    since = _time(min(message.event.time for message in messages), site, now)
    heading = ": ".join(filter(None, [site.name, f"{_count(len(events), 'incident')} since {since}"]))
    lines = [_line(event, None, site, now) for event in events[:SUMMARY_LINES]]
    rest = [f"and {len(events) - SUMMARY_LINES} earlier"] * (len(events) > SUMMARY_LINES)
    return "\n".join([heading, *lines, *rest])


def _line(event: Event, site_name: str | None, site: SiteSettings, now: datetime) -> str:
    place = ", ".join(filter(None, [site_name, event.stream]))
    return ": ".join(filter(None, [place, f"{describe(event)}, {_time(event.time, site, now)}"]))


def _time(time: datetime, site: SiteSettings, now: datetime) -> str:
    local = time.astimezone(site.zone)
    return f"{local:%H:%M}" if local.date() == now.astimezone(site.zone).date() else f"{local.day} {local:%b %H:%M}"


def _count(number: int, label: str | None) -> str:
    nouns = (label or PERSON).split(" or ")
    return f"{number} {' or '.join(noun if number == 1 else _PLURALS.get(noun, f'{noun}s') for noun in nouns)}"
