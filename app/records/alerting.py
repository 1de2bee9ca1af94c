"""Decides which events alert: those that their shape alerts on, unless it is disarmed or knows them for false."""

import asyncio
import logging
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from app.domain.disarming import Disarming
from app.domain.events import Event, EventType
from app.domain.incidents import Incident, IncidentState, is_alerting, with_label
from app.domain.results import FrameResult
from app.domain.streams import State
from app.errors import StorageError
from app.records.arming import Arming
from app.records.event_log import EventLog
from app.records.false_alarms import Motion
from app.records.incident_log import IncidentLog
from app.store import incidents
from app.store.database import Database, Work
from app.store.events import Selection
from app.supervision.registry import Registry
from app.supervision.status import Stream

logger = logging.getLogger(__name__)

TICK_S = 0.5
_LOOK_BACK = 1000  # events


class Alerting:
    def __init__(self, database: Database, event_log: EventLog, registry: Registry) -> None:
        self.incidents = IncidentLog(database)
        self.arming = Arming(database, registry, self._after_rearming)
        self._database = database
        self._event_log = event_log
        self._registry = registry
        self._motion: defaultdict[str, Motion] = defaultdict(Motion)
        self._rearmed: list[tuple[str, Disarming]] = []  # by stream, until that has a result
        event_log.submit = self._submit_events

    async def open(self, least_incident_id: int = 0) -> None:
        await self.incidents.open(least_incident_id)
        await self.arming.open()
        await self._load_false_alarms()
        self.incidents.grouping.tick(datetime.now(UTC), lambda _: True, self.arming.silences)

    async def keep_time(self) -> None:
        """For ever: ends incidents and disarmings, and sends the messages that fall due."""
        while True:
            await asyncio.sleep(TICK_S)
            try:
                self.incidents.grouping.tick(datetime.now(UTC), self._is_down, self._is_silenced)
                await self.arming.expire()
                with suppress(StorageError):
                    await self._alert_on_those_inside()
                self.incidents.save()
            except Exception:
                logger.exception("incidents cannot be kept up to date")

    async def change(self, incident_id: int, state: IncidentState | None, keep: bool | None, by: str) -> Incident:
        incident = await self.incidents.change(incident_id, state, keep, by)
        await self._load_false_alarms()
        return incident

    def follow(self, stream: Stream, result: FrameResult) -> None:
        if not stream.spec.zones:
            return
        motion, grouping = self._motion[stream.name], self.incidents.grouping
        if released := motion.follow(result):
            now = datetime.now(UTC)
            for event in (each for each in released if not self.arming.silences(each)):
                grouping.alert(event.model_copy(update={"time": now}), now)
            self.incidents.save()
        for zone in stream.spec.zones:
            if (incident := grouping.latest.get((stream.name, zone.key))) and incident.motionless:
                boxes = {
                    track: box or motion.box_if_motionless(track)
                    for track, box in incident.motionless.items()
                    if not motion.has_moved(track)
                }
                if boxes != incident.motionless:
                    incident.motionless = boxes
                    grouping.touch(incident)

    def forget(self, name: str) -> None:
        self._motion.pop(name, None)
        self.incidents.grouping.tick(datetime.now(UTC), self._is_down, self._is_silenced)
        self._database.submit(partial(incidents.forget_false_alarms, name))

    def _submit_events(self, events: list[Event], jpeg: bytes | None, store: Work[bool]) -> Future[bool]:
        now = datetime.now(UTC)
        try:
            for event in events:
                self._hear(event, now, jpeg)
        except Exception:  # the events must be stored all the same
            logger.exception("events cannot be joined to their incidents")
        return self.incidents.save_with(store)

    def _hear(self, event: Event, now: datetime, jpeg: bytes | None) -> None:
        stream = self._stream(event.stream)
        if stream and event.type is EventType.ZONE_LEFT:
            self._motion[stream.name].drop(event)
        if not (stream and is_alerting(event, stream.spec)) or self.arming.silences(event):
            self.incidents.grouping.note(event, now)
        elif not self._motion[stream.name].holds_back(event := with_label(event, stream.spec)):
            self.incidents.grouping.alert(event, now, jpeg)

    def _after_rearming(self, ended: Disarming) -> None:
        self._rearmed += [(stream.name, ended) for stream in self._registry if ended.has_stream(stream.name)]

    async def _alert_on_those_inside(self) -> None:
        """Whoever came while a zone was disarmed, and is still there, raises no new event."""
        for name, ended in list(self._rearmed):
            stream = self._stream(name)
            if stream and stream.watching and stream.checkpoint.has_visits:
                recent = await self._event_log.page(Selection(name, newest_first=True, limit=_LOOK_BACK))
                now = datetime.now(UTC)
                for event in filter(ended.has_event, _still_true(stream, recent, now)):
                    self._hear(event, now, None)
            if not stream or stream.watching or not stream.checkpoint.has_visits:
                self._rearmed.remove((name, ended))

    async def _load_false_alarms(self) -> None:
        known = await self._database.run(incidents.false_alarms)
        for name in {*known, *self._motion}:
            self._motion[name].known = known.get(name, [])

    def _stream(self, name: str) -> Stream | None:
        return next((stream for stream in self._registry if stream.name == name), None)

    def _is_down(self, name: str) -> bool:
        stream = self._stream(name)
        return stream is not None and stream.state is not State.ENDED and not stream.watching

    def _is_silenced(self, event: Event) -> bool:
        return self._stream(event.stream) is None or self.arming.silences(event)


def _still_true(stream: Stream, newest_first: list[Event], now: datetime) -> list[Event]:
    """The events of the visits that go on, and of the crowds that remain, as of now. A near miss is over."""
    counts = {zone.name: zone.people for zone in (stream.current and stream.current.zones) or []}
    found = []
    for zone in (zone for zone in stream.spec.zones if counts.get(zone.name)):
        of_zone = [
            event for event in newest_first if event.zone_id == zone.id and event.type is not EventType.NEAR_PLANT
        ]
        visits = [each for rule in stream.checkpoint.engine.rules.values() for each in rule.endings]
        for visit in (each for each in visits if each.zone_id == zone.id):
            own = [event for event in of_zone if event.track_id == visit.track_id]
            entry = next((index for index, event in enumerate(own) if event.type is EventType.ZONE_ENTERED), None)
            forgotten = Event(
                **visit.model_dump(exclude={"type"}), type=EventType.ZONE_ENTERED, id=0, time=now, stream=stream.name
            )
            found += [*own, forgotten] if entry is None else own[: entry + 1]
        if zone.max_people is not None and counts[zone.name] > zone.max_people:
            found += [event for event in of_zone if event.type is EventType.CROWDING][:1]
    changed = (event.model_copy(update={"time": now, "people": counts.get(event.zone or "")}) for event in found)
    return sorted(changed, key=lambda event: -event.id)
