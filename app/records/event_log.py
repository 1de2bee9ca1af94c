"""Stores events with their pictures and counts, and lets others follow them without missing one."""

import asyncio
import errno
import logging
import os
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from app.domain.checkpoint import Checkpoint
from app.domain.events import Event, EventDetails
from app.domain.results import PERSON
from app.domain.shapes import Line
from app.errors import StorageError
from app.records.retention import make_room
from app.store import checkpoints, counts, events, id_mark
from app.store.database import Database, Work
from app.store.events import Selection
from app.store.snapshots import Snapshots
from app.store.times import from_ms

logger = logging.getLogger(__name__)

MOST_HELD = 1000


@dataclass(frozen=True)
class Entry:
    """What one transaction stores. `lines` are those that its events cross."""

    stream: str
    time_ms: int
    events: list[EventDetails]
    jpeg: bytes | None = field(default=None, repr=False)
    lines: Sequence[Line] = ()
    checkpoint: Checkpoint | None = None


class _Numbered(NamedTuple):
    entry: Entry
    events: list[Event]


class EventLog:
    """Entries are numbered and stored in the order they came.

    Those that the disk refuses, and all behind them, are held in memory, where readers and followers find them too.

    `submit` queues the work that stores new events. It is given them and their picture, and may store more with them.
    """

    def __init__(self, database: Database, snapshots: Snapshots) -> None:
        self.snapshots = snapshots
        self.last_id = 0
        self.submit: Callable[[list[Event], bytes | None, Work[bool]], Future[bool]] = lambda _events, _jpeg, store: (
            database.submit(store)
        )
        self._database = database
        self._held: deque[_Numbered] = deque()
        self._given_up_id = 0  # no id up to this one will be stored any more
        self._lost = 0
        self._missing_id: int | None = None
        self._grown = asyncio.Event()

    async def open(self) -> None:
        """A damaged database must not repeat ids, since receivers drop those that they have seen."""
        stored, given = await self._database.run(events.newest_id), id_mark.read(self._database.folder)
        if given is None:
            given = 0 if stored else self.snapshots.highest_reserved_id()
        self.last_id = self._given_up_id = max(stored, given)
        id_mark.write(self._database.folder, self.last_id)
        if given > stored:
            self._missing_id = given
            logger.error("the events after id %d, up to id %d, were lost", stored, given)
            self._database.submit(partial(events.skip_ids_to, given))

    def record(self, entry: Entry) -> None:
        """Returns at once. Any later use of the database finds the entry there, unless the disk fails."""
        time, first_id = from_ms(entry.time_ms), self.last_id + 1
        raised = [
            Event(id=event_id, time=time, stream=entry.stream, **dict(details))
            for event_id, details in enumerate(entry.events, first_id)
        ]
        numbered, last_id = _Numbered(entry, raised), raised[-1].id
        self.last_id = last_id
        stored = self.submit(raised, entry.jpeg, partial(self._store, numbered))
        marked = self._database.submit(lambda _: id_mark.write(self._database.folder, last_id))
        asyncio.wrap_future(marked).add_done_callback(lambda _: self._after_storing(numbered, stored))

    async def store_held(self) -> None:
        await self._database.run(events.newest_id)  # so that every entry has had its first try
        while self._held:
            oldest = self._held[0]
            await self._database.run(partial(self._store, oldest))
            if self._held and self._held[0] is oldest:
                self._held.popleft()

    def problems(self) -> list[str]:
        held = sum(len(each.events) for each in self._held)
        counted = {
            "events waiting for the disk": held,
            "events lost to a failing disk": self._lost,
            "the newest events were missing from the database at this start, up to id": self._missing_id,
        }
        return [f"{problem}: {number}" for problem, number in counted.items() if number]

    async def page(self, selection: Selection) -> list[Event]:
        held = {event.id: event for each in self._held for event in each.events if selection.holds(event)}
        found = held | {event.id: event for event in await self._database.run(partial(events.page, selection))}
        return [found[event_id] for event_id in sorted(found, reverse=selection.newest_first)[: selection.limit]]

    async def pages(self, selection: Selection) -> AsyncIterator[list[Event]]:
        """All that are selected, `limit` at a time."""
        while page := await self.page(selection):
            yield page
            last = page[-1].id
            selection = replace(selection, before=last) if selection.newest_first else replace(selection, after=last)

    async def picture(self, event_id: int) -> bytes | None:
        with suppress(OSError, StorageError):
            if owners := await self._database.run(partial(events.snapshot_owners, [event_id])):
                return await asyncio.to_thread(self.snapshots.path(owners[event_id]).read_bytes)
        return None

    async def follow(self, selection: Selection) -> AsyncIterator[list[Event]]:
        """For ever: pages of the selected events, in order. A slow follower falls behind, and misses nothing."""
        while True:
            grown = self._grown
            if page := await self.page(selection):
                selection = replace(selection, after=page[-1].id)
                yield page
            if len(page) < selection.limit:
                await grown.wait()

    def _store(self, numbered: _Numbered, connection: sqlite3.Connection) -> bool:
        """False if an earlier entry is still held."""
        entry, before_id, stored_id = numbered.entry, numbered.events[0].id - 1, events.newest_id(connection)
        if stored_id > before_id:
            return True
        if max(stored_id, self._given_up_id) < before_id:
            return False
        events.skip_ids_to(before_id, connection)
        if entry.checkpoint:
            checkpoints.save(entry.stream, entry.checkpoint, connection)
        lines = {line.name: line for line in entry.lines}
        for details in entry.events:
            events.add(entry.stream, entry.time_ms, details, connection)
            if details.line and details.direction:
                crossing = lines[details.line], details.label or PERSON, details.direction
                counts.add_crossing(entry.stream, *crossing, entry.time_ms, connection)
        event_ids = range(before_id + 1, numbered.events[-1].id + 1)
        try:
            for event_id in event_ids:
                self.snapshots.reserve(event_id)
            if entry.jpeg:
                self._save_picture(event_ids, entry.jpeg, connection)
        except OSError as error:
            logger.error("an event has no snapshot: %s", error.strerror)
            with suppress(OSError):
                self.snapshots.delete(event_ids[-1])
        return True

    def _save_picture(self, event_ids: range, jpeg: bytes, connection: sqlite3.Connection) -> None:
        """On a disk that is nearly full, the oldest pictures make room for it."""
        while (short_bytes := len(jpeg) - self.snapshots.spare_bytes()) > 0:
            if not make_room(self.snapshots, short_bytes, connection):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.snapshots.save(event_ids[-1], jpeg)
        events.share_snapshot(event_ids, len(jpeg), connection)

    def _after_storing(self, numbered: _Numbered, stored: Future[bool]) -> None:
        if stored.exception() and not isinstance(stored.exception(), StorageError):
            logger.error("events cannot be stored", exc_info=stored.exception())
            self._give_up(numbered)
        elif stored.exception() or not stored.result():
            self._held.append(numbered)
            if len(self._held) > MOST_HELD:
                self._give_up(self._held.popleft())
        self._wake_followers()

    def _give_up(self, numbered: _Numbered) -> None:
        self._lost += len(numbered.events)
        self._given_up_id = max(self._given_up_id, numbered.events[-1].id)

    def _wake_followers(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()
