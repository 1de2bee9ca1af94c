"""What a broker should retain: each stream's present state, and the messages that Home Assistant discovers it by."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from app.domain.destinations import Destination
from app.domain.events import EventType
from app.domain.results import PERSON
from app.domain.shapes import Shape
from app.records.head_counts import in_picture, in_zone
from app.store.counts import Totals
from app.supervision.status import Stream

ONLINE, OFFLINE = "online", "offline"
DISCOVERY = "homeassistant"
_UNKNOWN = "None"  # as Home Assistant spells it

_PEOPLE = {"state_class": "measurement", "unit_of_measurement": "people", "icon": "mdi:account-hard-hat"}
_COUNT = {"state_class": "measurement", "icon": "mdi:counter"}
_TOTAL = {"state_class": "total_increasing", "icon": "mdi:counter"}
_PEOPLE_TOTAL = _TOTAL | {"unit_of_measurement": "people"}
_OCCUPIED = {"device_class": "occupancy"}
_WATCHING = {"device_class": "connectivity", "payload_on": ONLINE, "payload_off": OFFLINE}
_EVENTS = {
    "event_types": [kind for kind in EventType if kind is not EventType.TEST],
    "value_template": "{{ dict(value_json, event_type=value_json.type) | to_json }}",
}


@dataclass(frozen=True)
class _Entity:
    """`path` is its topic under the stream's. A `live` one is unavailable while the stream is not watched."""

    component: str
    path: str
    name: str
    state: str | None
    options: Mapping[str, object] = field(default_factory=dict)
    live: bool = False


def level(name: str) -> str:
    """A name as one level of a topic, and as part of an id. Different names stay different."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')}_{zlib.crc32(name.encode()):08x}"


class Topics:
    def __init__(self, destination: Destination) -> None:
        self.node = f"mspw_{destination.identity}"
        self.status = f"{destination.topic_prefix}/status"
        self.command = f"{destination.topic_prefix}/armed/set"
        self.own_discovery = f"{DISCOVERY}/+/{self.node}/+/config"
        self._destination = destination

    def events(self, stream: str) -> str:
        return self._topic(stream, "events")

    def switch(self, site_name: str | None, *, is_armed: bool) -> dict[str, str]:
        state = self._topic("", "armed")
        messages = {state: "ON" if is_armed else "OFF"}
        if self._destination.home_assistant:
            messages[f"{DISCOVERY}/switch/{self.node}/armed/config"] = json.dumps(
                {
                    "name": "Armed",
                    "unique_id": f"{self.node}_armed",
                    "state_topic": state,
                    "command_topic": self.command,
                    "availability": [{"topic": self.status}],
                    "qos": 1,
                    "icon": "mdi:shield-lock",
                    "device": {"identifiers": [self.node], "name": site_name or "mspw", "manufacturer": "mspw"},
                    "origin": {"name": "mspw"},
                }
            )
        return messages

    def retained(self, stream: Stream, totals: Totals) -> dict[str, str]:
        messages = {}
        for entity in _entities(stream, totals):
            if self._destination.home_assistant:
                key = level(f"{stream.name}/{entity.path}")
                messages[f"{DISCOVERY}/{entity.component}/{self.node}/{key}/config"] = self._config(stream, entity, key)
            if entity.state is not None:
                messages[self._topic(stream.name, entity.path)] = entity.state
        return messages

    def _topic(self, stream: str, path: str) -> str:
        """A test belongs to no stream."""
        return "/".join(filter(None, [self._destination.topic_prefix, stream, path]))

    def _config(self, stream: Stream, entity: _Entity, key: str) -> str:
        availability = [self.status, *([self._topic(stream.name, "availability")] if entity.live else [])]
        return json.dumps(
            {
                "name": entity.name,
                "unique_id": f"{self.node}_{key}",
                "state_topic": self._topic(stream.name, entity.path),
                "availability": [{"topic": topic} for topic in availability],
                "availability_mode": "all",
                "qos": 1,
                "device": {
                    "identifiers": [f"{self.node}_{stream.name}"],
                    "name": stream.spec.title,
                    "manufacturer": "mspw",
                },
                "origin": {"name": "mspw"},
                **entity.options,
            }
        )


def _entities(stream: Stream, totals: Totals) -> Iterator[_Entity]:
    result = stream.current if stream.watching else None
    yield _Entity("sensor", "people", "People", str(result and result.people), _PEOPLE, live=True)
    in_view = in_picture(result, stream.spec) if result else {}
    for label in sorted(stream.spec.rule_labels - {PERSON}):
        yield _Entity(
            "sensor", f"labels/{level(label)}/count", f"{label} count", str(in_view.get(label)), _COUNT, live=True
        )
    for zone in (zone for zone in stream.spec.zones if not zone.ignore):
        inside = (result and in_zone(result, zone)) or {}
        for label in zone.labels:
            (path, name), count = _place("zones", zone, label), inside.get(label)
            noun, options = ("people", _PEOPLE) if label == PERSON else ("count", _COUNT)
            yield _Entity("sensor", f"{path}/{noun}", f"{name} {noun}", str(count), options, live=True)
            occupied = _UNKNOWN if count is None else "ON" if count else "OFF"
            yield _Entity("binary_sensor", f"{path}/occupied", name, occupied, _OCCUPIED, live=True)
    for line in stream.spec.lines:
        for label in line.labels:
            (path, name), options = _place("lines", line, label), _PEOPLE_TOTAL if label == PERSON else _TOTAL
            inward, outward, _ = totals.get(line.key, {}).get(label, (0, 0, 0))
            for way, total in ("in", inward), ("out", outward):
                yield _Entity("sensor", f"{path}/{way}", f"{name} {way}", str(total), options)
    yield _Entity("event", "events", "Event", None, _EVENTS)
    yield _Entity("binary_sensor", "availability", "Watching", ONLINE if stream.watching else OFFLINE, _WATCHING)


def _place(kind: str, shape: Shape, label: str) -> tuple[str, str]:
    """The path and the name of a shape's entities. People have the shape's own, and other labels a level below."""
    path = f"{kind}/{level(shape.name)}"
    return (path, shape.name) if label == PERSON else (f"{path}/labels/{level(label)}", f"{shape.name} {label}")
