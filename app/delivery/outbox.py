"""One destination's place in the events or the messages, which moves on only when the other end has taken them."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple

from app.backoff import Backoff
from app.delivery.faults import GONE, TOO_MANY, DeliveryError
from app.delivery.weekly import WEEK, Weeks
from app.domain.destinations import Destination
from app.domain.events import Event
from app.domain.incidents import Message
from app.errors import StorageError
from app.records.event_log import EventLog
from app.records.message_log import MessageLog
from app.store import destinations
from app.store.database import Database
from app.store.destinations import Progress
from app.store.events import Selection, newest_id
from app.store.times import now_ms

logger = logging.getLogger(__name__)

RETRY_S = 0.5, 15.0  # the first pause, and the longest
RETRY_WHEN_OVERLOADED_S = 5.0, 300.0
IDLE_S = 30.0


class _Count(NamedTuple):
    after: int
    up_to: int
    owed: int


class Outbox:
    def __init__(
        self, destination: Destination, progress: Progress, database: Database, events: EventLog, messages: MessageLog
    ) -> None:
        self.destination = destination
        self.progress = progress
        self.error = progress.gone
        self.doubt: str | None = None  # from the last test, which was taken but may not have been passed on
        self.warning: str | None = None  # of something that it does without
        self.retry_ms: int | None = None
        self.is_owed_report = False
        self._counted = _Count(0, 0, 0)
        self._database = database
        self._events = events
        self._messages = messages
        self._backoff, self._slow_backoff = Backoff(*RETRY_S), Backoff(*RETRY_WHEN_OVERLOADED_S)

    @property
    def problem(self) -> str | None:
        return self.error or self.doubt

    async def drain(self, send: Callable[[Event], Awaitable[None]]) -> None:
        """For ever, or until `send` raises: hand it each event that is owed, one at a time."""
        async for page in self._events.follow(Selection(after=self.progress.last_id)):
            for event in page:
                if self.destination.wants(event):
                    await send(event)
                    await self._delivered(event.id)
                elif event is page[-1]:
                    await self._save(self.progress._replace(last_id=event.id))

    async def drain_messages(
        self, send: Callable[[list[Message]], Awaitable[int]], when_idle: Callable[[], Awaitable[None]]
    ) -> None:
        """Likewise. `send` is given all the messages that are owed, and returns how many of the first it has told.

        `when_idle` is called once none is owed, and again every little while.
        """
        while True:
            grown, latest_id = self._messages.grown, self._messages.last_id
            if owed := await self._owed_messages():
                await self._delivered(owed[await send(owed) - 1].id)
            else:
                if latest_id > self.progress.last_id:
                    await self._save(self.progress._replace(last_id=latest_id))
                await when_idle()
                with suppress(TimeoutError):
                    await asyncio.wait_for(grown.wait(), IDLE_S)

    async def report(self, monday: date | None, send: Callable[[Weeks], Awaitable[None]]) -> None:
        """Send the weekly report up to that Monday, if it is owed. Weeks that were missed go in one."""
        since = date.fromisoformat(self.progress.reported_until) if self.progress.reported_until else None
        if monday is None:
            return
        if since is None or since > monday + WEEK:  # it has just asked for reports, or the clock was far ahead
            await self._save(self.progress._replace(reported_until=monday.isoformat()))
        elif since < monday:
            self.is_owed_report = True
            await send(Weeks(since, monday))
            self.is_owed_report = False
            self.progress = self.progress._replace(reported_until=monday.isoformat())
            await self._delivered(self.progress.last_id)

    async def count_waiting(self) -> int:
        if self.destination.is_for_people:
            return len(await self._owed_messages()) + self.is_owed_report
        return await self._database.run(partial(self._count_events, self.progress.last_id))

    async def skip(self, *, everything: bool) -> None:
        """Give up the first thing that is owed, or all. Nothing may be draining meanwhile."""
        if self.destination.is_for_people:
            owed = await self._owed_messages()
            first_id, latest_id = owed[0].id if owed else None, self._messages.last_id
        else:
            first = partial(destinations.first_owed_event, self.destination, self.progress.last_id)
            first_id, latest_id = await self._database.run(first), self._events.last_id
        skipped = self.progress._replace(last_id=first_id if first_id and not everything else latest_id)
        if self.is_owed_report and (everything or not first_id):
            skipped, self.is_owed_report = skipped._replace(reported_until=None), False
        await self._database.run(partial(destinations.save_progress, self.destination, skipped))
        self.progress = skipped

    async def revive(self) -> None:
        await self._save(self.progress._replace(gone=None))

    def succeed(self) -> None:
        if self.error:
            logger.info("destination %s works again", self.destination.name)
        self.error = self.retry_ms = None
        self._backoff.reset()
        self._slow_backoff.reset()

    async def fail(self, error: DeliveryError) -> float:
        """Returns how long to wait before trying again, unless it is now `gone`."""
        if str(error) != self.error:
            logger.warning("destination %s: %s", self.destination.name, error)
        self.error, self.retry_ms = str(error), None
        if error.status == GONE:
            self.error += "; nothing more is sent until it is edited or tested"
            await self._save(self.progress._replace(gone=self.error))
            return 0
        is_overloaded = error.status == TOO_MANY and error.retry_after_s is None
        pause_s = max((self._slow_backoff if is_overloaded else self._backoff).next_pause_s(), error.retry_after_s or 0)
        self.retry_ms = now_ms() + round(1000 * pause_s)
        return pause_s

    def _count_events(self, last_id: int, connection: sqlite3.Connection) -> int:
        """While it is stuck, only the events that have come since the last count are read."""
        counted = self._counted if self._counted.after == last_id else _Count(last_id, last_id, 0)
        owed = counted.owed + destinations.count_owed_events(self.destination, counted.up_to, connection)
        self._counted = _Count(last_id, max(newest_id(connection), last_id), owed)
        return owed

    async def _owed_messages(self) -> list[Message]:
        later = await self._messages.after(self.progress.last_id)
        return [each for each in later if self.destination.wants(each.event)]

    async def _delivered(self, last_id: int) -> None:
        self.succeed()
        await self._save(self.progress._replace(last_id=last_id, delivered_ms=now_ms(), gone=None))

    async def _save(self, progress: Progress) -> None:
        self.progress = progress
        with suppress(StorageError):  # at worst, a restart sends some again
            await self._database.run(partial(destinations.save_progress, self.destination, progress))
