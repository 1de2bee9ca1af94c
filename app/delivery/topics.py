"""What a broker should retain: each stream's present state, and the messages that Home Assistant discovers it by."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from app.domain.destinations import Destination
from app.domain.events import EventType
from app.store.counts import Total
from app.supervision.status import Stream

ONLINE, OFFLINE = "online", "offline"
DISCOVERY = "homeassistant"
_UNKNOWN = "None"  # as Home Assistant spells it

_PEOPLE = {"state_class": "measurement", "unit_of_measurement": "people", "icon": "mdi:account-hard-hat"}
_TOTAL = {"state_class": "total_increasing", "unit_of_measurement": "people", "icon": "mdi:counter"}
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

    def retained(self, stream: Stream, totals: Mapping[str, Total]) -> dict[str, str]:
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
                "device": {"identifiers": [f"{self.node}_{stream.name}"], "name": stream.name, "manufacturer": "mspw"},
                "origin": {"name": "mspw"},
                **entity.options,
            }
        )


def _entities(stream: Stream, totals: Mapping[str, Total]) -> Iterator[_Entity]:
    result = stream.current
    people = result.people if result else None
    yield _Entity("sensor", "people", "People", str(people), _PEOPLE, live=True)
    in_zones = {zone.name: zone.people for zone in result.zones or []} if result and people is not None else {}
    for zone in (zone for zone in stream.spec.zones if not zone.ignore):
        path, count = f"zones/{level(zone.name)}", in_zones.get(zone.name)
        yield _Entity("sensor", f"{path}/people", f"{zone.name} people", str(count), _PEOPLE, live=True)
        occupied = _UNKNOWN if count is None else "ON" if count else "OFF"
        yield _Entity("binary_sensor", f"{path}/occupied", zone.name, occupied, _OCCUPIED, live=True)
    for line in stream.spec.lines:
        inward, outward, _ = totals.get(line.key, (0, 0, 0))
        for way, total in ("in", inward), ("out", outward):
            yield _Entity("sensor", f"lines/{level(line.name)}/{way}", f"{line.name} {way}", str(total), _TOTAL)
    yield _Entity("event", "events", "Event", None, _EVENTS)
    yield _Entity("binary_sensor", "availability", "Watching", ONLINE if stream.watching else OFFLINE, _WATCHING)
