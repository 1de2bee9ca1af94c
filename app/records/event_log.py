"""Stores events with their pictures and counts, and lets others follow them without missing one."""

import asyncio
import logging
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from app.domain.checkpoint import Checkpoint
from app.domain.events import Event, EventDetails
from app.domain.shapes import Line
from app.errors import StorageError
from app.store import checkpoints, counts, events
from app.store.database import Database
from app.store.events import Selection
from app.store.snapshots import Snapshots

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


class EventLog:
    """What the disk refuses is held in memory, and stored when it can be."""

    def __init__(self, database: Database, snapshots: Snapshots) -> None:
        self.snapshots = snapshots
        self._database = database
        self._held: deque[Entry] = deque()
        self._lost = 0
        self._grown = asyncio.Event()

    async def open(self) -> None:
        await self._database.run(self._skip_used_ids)

    def record(self, entry: Entry) -> None:
        """Returns at once. Any later use of the database finds the entry there."""
        stored = asyncio.wrap_future(self._database.submit(partial(self._store, entry)))
        stored.add_done_callback(partial(self._after_storing, entry))

    async def store_held(self) -> None:
        while self._held:
            await self._database.run(partial(self._store, self._held[0]))
            self._held.popleft()
            self._wake_followers()

    def problems(self) -> dict[str, int]:
        held = sum(len(entry.events) for entry in self._held)
        return {"events waiting for the disk": held, "events lost to a failing disk": self._lost}

    async def page(self, selection: Selection) -> list[Event]:
        return await self._database.run(partial(events.page, selection))

    async def newest_id(self) -> int:
        return await self._database.run(events.newest_id)

    async def follow(self, selection: Selection) -> AsyncIterator[list[Event]]:
        """For ever: pages of the selected events, in order. A slow follower falls behind, and misses nothing."""
        while True:
            grown = self._grown
            if page := await self.page(selection):
                selection = replace(selection, after=page[-1].id)
                yield page
            if len(page) < selection.limit:
                await grown.wait()

    def _skip_used_ids(self, connection: sqlite3.Connection) -> None:
        """A rebuilt database must not repeat ids, since receivers drop those that they have seen."""
        if not events.newest_id(connection) and (used := self.snapshots.highest_reserved_id()):
            events.skip_ids_to(used, connection)

    def _store(self, entry: Entry, connection: sqlite3.Connection) -> None:
        if entry.checkpoint:
            checkpoints.save(entry.stream, entry.checkpoint, connection)
        lines = {line.name: line for line in entry.lines}
        for details in entry.events:
            event_id = events.add(entry.stream, entry.time_ms, details, connection)
            if details.line and details.direction:
                counts.add_crossing(entry.stream, lines[details.line], details.direction, entry.time_ms, connection)
            try:
                self.snapshots.reserve(event_id)
                if entry.jpeg:
                    self.snapshots.save(event_id, entry.jpeg)
                    events.set_snapshot_bytes([event_id], len(entry.jpeg), connection)
            except OSError as error:
                logger.error("event %d has no snapshot: %s", event_id, error.strerror)
                with suppress(OSError):
                    self.snapshots.delete(event_id)

    def _after_storing(self, entry: Entry, stored: asyncio.Future[None]) -> None:
        try:
            stored.result()
        except StorageError:
            if len(self._held) < MOST_HELD:
                self._held.append(entry)
            else:
                self._lost += len(entry.events)
        else:
            self._wake_followers()

    def _wake_followers(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()
