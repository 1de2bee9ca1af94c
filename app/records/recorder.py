"""Hears the streams, and keeps their records under the site's settings."""

import asyncio
import itertools
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from app.domain.site import SiteSettings
from app.domain.streams import State
from app.errors import StorageError
from app.protocol.messages import Notice, Raised, Removed, ResultReady, StateChanged
from app.records.event_log import Entry, EventLog
from app.records.occupancy import OccupancyLog
from app.records.outages import Outages
from app.records.retention import DAY_MS, Retention
from app.store import counts, site, streams
from app.store.database import Database
from app.store.snapshots import Snapshots
from app.store.times import now_ms, to_ms
from app.supervision.registry import Registry
from app.supervision.status import Stream

SAVE_EVERY_S = 10.0
SAVES_BETWEEN_PRUNINGS = 6
HISTORY_DAYS = 400


class Recorder:
    """Open it before the registry resumes its streams."""

    def __init__(self, database: Database, snapshots: Snapshots, registry: Registry) -> None:
        self.settings = SiteSettings()
        self.event_log = EventLog(database, snapshots)
        self.occupancy = OccupancyLog(database)
        self._database = database
        self._registry = registry
        self._outages = Outages(self.event_log)
        self._changing = asyncio.Lock()

    async def open(self) -> None:
        self._adopt(await self._database.run(site.load))
        with suppress(StorageError):
            await self.event_log.open()
        for stored in await self._database.run(streams.load):
            await self._outages.resume(stored.spec.name)
        self._registry.listeners.append(self._hear)

    def close(self) -> None:
        self._outages.close()
        self.occupancy.save()

    async def change_settings(self, changes: Mapping[str, object]) -> None:
        async with self._changing:
            settings = self.settings.model_copy(update=changes)
            await self._database.configure(partial(site.save, settings))
            self._adopt(settings)
        await self._prune()

    async def save_and_prune(self) -> None:
        """For ever. The database reports its own failures."""
        for turn in itertools.count():
            await asyncio.sleep(SAVE_EVERY_S)
            self.occupancy.save()
            with suppress(StorageError):
                if turn % SAVES_BETWEEN_PRUNINGS == 0:
                    await self._prune()
            with suppress(StorageError):
                await self.event_log.store_held()

    def _adopt(self, settings: SiteSettings) -> None:
        self.settings = settings
        self._registry.supervisor.configure(settings)

    async def _prune(self) -> None:
        while await self._database.run(Retention(self.settings, self.event_log.snapshots, now_ms()).prune):
            pass
        for stream in list(self._registry):
            await self._database.run(partial(counts.forget_history, stream.name, now_ms() - HISTORY_DAYS * DAY_MS))

    def _hear(self, stream: Stream, notice: Notice) -> None:
        match notice:
            case ResultReady():
                self.occupancy.add(notice.result, stream.spec.fps)
            case Raised():
                self.event_log.record(Entry(stream.name, to_ms(notice.time), notice.incidents, notice.jpeg))
            case StateChanged():
                self._on_change(stream)
            case Removed():
                self._outages.forget(stream.name)
                self.occupancy.forget(stream.name)

    def _on_change(self, stream: Stream) -> None:
        self._outages.on_change(stream)
        self.occupancy.interrupt(stream.name)
        if stream.state is State.LIVE and stream.spec.lines:
            names = [line.name for line in stream.spec.lines]
            self._database.submit(partial(counts.open_totals, stream.name, names, now_ms()))
        elif stream.state is State.ENDED:
            self.occupancy.save()
