"""Keeps the incidents. Each is stored with its message in the transaction of its event, so a power cut parts none."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from app.domain.incidents import Incident, IncidentState
from app.errors import NotFoundError
from app.records.grouping import Changes, Grouping
from app.records.message_log import MessageLog
from app.store import incidents, messages
from app.store.database import Database, Work
from app.store.events import LAST_ID
from app.store.incidents import IncidentSelection
from app.store.times import to_ms

T = TypeVar("T")

_RECENT = 1000  # incidents, among which any that owes a reminder will be


class IncidentLog:
    """What the disk refuses stays in memory, where readers find it too. `listeners` hear of each changed incident."""

    def __init__(self, database: Database) -> None:
        self.grouping = Grouping()
        self.messages = MessageLog(database)
        self.listeners: list[Callable[[Incident], None]] = []
        self._database = database
        self._changing = asyncio.Lock()

    async def open(self, least_id: int) -> None:
        """Ids go on from `least_id` at least."""
        self.messages.last_id = await self._database.run(messages.newest_id)
        self.grouping = Grouping(max(least_id, await self._database.run(incidents.newest_id)), self.messages.last_id)
        for selection in IncidentSelection(limit=_RECENT), IncidentSelection(ongoing=True, limit=_RECENT):
            self.grouping.latest |= {each.place: each for each in reversed(await self.page(selection))}

    def save(self) -> None:
        if self.grouping.changes:
            self.save_with(lambda _: None)

    def save_with(self, work: Work[T]) -> Future[T]:
        """Queue `work` and the changes so far as one transaction."""
        changes, self.grouping.changes = self.grouping.changes, Changes()
        rows = [incidents.row_of(each) for each in changes.incidents.values()]

        def store(connection: sqlite3.Connection) -> T:
            value = work(connection)
            incidents.save(rows, changes.links, connection)
            messages.save(changes.messages, connection)
            return value

        def after_storing(outcome: asyncio.Future[T]) -> None:
            if outcome.exception():
                self.grouping.changes = changes + self.grouping.changes

        stored = self._database.submit(store)
        asyncio.wrap_future(stored).add_done_callback(after_storing)
        self.messages.publish(changes.messages)
        for incident in changes.incidents.values():
            for listener in self.listeners:
                listener(incident)
        return stored

    async def page(self, selection: IncidentSelection) -> list[Incident]:
        found = {each.id: each for each in await self._database.run(partial(incidents.page, selection))}
        found |= self.grouping.changes.incidents
        selected = sorted((key for key in found if selection.holds(found[key])), reverse=selection.newest_first)
        return [found[key] for key in selected[: selection.limit]]

    async def get(self, incident_id: int) -> Incident:
        if not (found := await self.page(IncidentSelection(after=incident_id - 1, before=incident_id + 1))):
            raise NotFoundError("no incident has that id, or it is no longer kept")
        return next((each for each in self.grouping.latest.values() if each.id == incident_id), found[0])

    async def change(self, incident_id: int, state: IncidentState | None, keep: bool | None, by: str) -> Incident:
        """A false alarm ends at once, so that whoever comes next opens an incident of their own."""
        async with self._changing:
            incident = await self.get(incident_id)
            if keep is not None:
                incident.keep = keep
            if state not in (None, incident.state):
                incident.state, incident.handled_by = IncidentState(state), by
            boxes = []
            if incident.state is IncidentState.FALSE_ALARM:
                self.grouping.end(incident, datetime.now(UTC))
                boxes = [box for box in incident.motionless.values() if box]
            self.grouping.touch(incident)
            stored = self.save_with(partial(incidents.save_false_alarm, incident.id, incident.stream, boxes))
            await asyncio.shield(asyncio.wrap_future(stored))
            return incident

    async def redate(self, after_event: int, times_ms: range, shift_ms: int) -> None:
        """Shift the incidents that started in that range, with an event after that id."""
        wrong = IncidentSelection(since_ms=times_ms.start, until_ms=times_ms.stop)
        shift = timedelta(milliseconds=shift_ms)
        found = {each.id: each for each in await self.page(replace(wrong, limit=LAST_ID))}
        found |= {each.id: each for each in self.grouping.latest.values() if to_ms(each.started) in times_ms}
        for incident in (each for each in found.values() if each.first.id > after_event):
            incident.started, incident.ended = incident.started + shift, incident.ended and incident.ended + shift
            self.grouping.touch(incident)
        self.save()
