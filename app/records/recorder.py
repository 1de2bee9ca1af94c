"""Hears the streams, and keeps their records under the site's settings."""

import asyncio
import itertools
import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from app.domain.checkpoint import Checkpoint
from app.domain.revisions import Expected, check_revision, revision_of
from app.domain.site import SiteSettings, SiteWithWrongClock
from app.domain.streams import State
from app.errors import StorageError
from app.protocol.messages import Checkpointed, Notice, Raised, Removed, ResultReady, StateChanged
from app.records.alerting import Alerting
from app.records.event_log import Entry, EventLog
from app.records.incident_clips import IncidentClips
from app.records.occupancy import OccupancyLog
from app.records.outages import Outages
from app.records.retention import DAY_MS, Retention
from app.records.site_clock import SiteClock
from app.store import audit, checkpoints, counts, events, incidents, site, streams
from app.store.database import Database
from app.store.snapshots import Snapshots
from app.store.times import now_ms, to_ms
from app.supervision.registry import Registry
from app.supervision.status import Stream

SAVE_EVERY_S = 10.0
SAVES_BETWEEN_PRUNINGS = 6
HISTORY_DAYS = 400
CLOCK_EVERY_S = 1.0


class Recorder:
    """Open it before the registry resumes its streams."""

    def __init__(self, database: Database, snapshots: Snapshots, registry: Registry) -> None:
        self.settings = SiteSettings()
        self.event_log = EventLog(database, snapshots)
        self.alerting = Alerting(database, self.event_log, registry)
        self.clips = IncidentClips(database, self.alerting.incidents, registry, lambda: self.settings)
        self.occupancy = OccupancyLog(database)
        self._database = database
        self._registry = registry
        self._outages = Outages(self.event_log)
        self._changing = asyncio.Lock()
        self._unsaved: dict[str, Checkpoint] = {}
        self._clock = SiteClock(None, *_read_clocks())
        self._last_id_at_start = 0

    async def open(self) -> None:
        self._clock = SiteClock(await self._database.run(site.trusted_ms), *_read_clocks())
        self._adopt(await self._database.run(site.load))
        await self.event_log.open()
        await self.alerting.open(max(self.clips.files.ids(), default=0))
        self._last_id_at_start = self.event_log.last_id
        for stored in await self._database.run(streams.load):
            await self._outages.resume(stored.spec.name)
        self._registry.listeners.append(self._hear)

    def titles(self) -> dict[str, str]:
        return {stream.name: stream.spec.title for stream in self._registry}

    def problems(self) -> list[str]:
        wrong_clock = "the clock is wrong, so every zone and line is armed: set it, or give the box a time server"
        return [wrong_clock] * self._clock.is_wrong + self.event_log.problems()

    @property
    def sure_ms(self) -> int | None:
        """A time that has surely passed, unless the clock is wrong."""
        return None if self._clock.is_wrong else self._clock.safe_ms

    def settled_ms(self, stream: Stream) -> int:
        """Brings the records up to date, and says up to when: the wait for a live stream's next frame is no gap."""
        self.occupancy.save()
        return (stream.current and self.occupancy.watched_until_ms(stream.name)) or now_ms()

    def retention(self, settings: SiteSettings) -> Retention:
        """As it would be applied now, under those settings."""
        return Retention(settings, self.event_log.snapshots, self._clock.safe_ms)

    async def watch_clock(self) -> None:
        """For ever."""
        while True:
            await asyncio.sleep(CLOCK_EVERY_S)
            with suppress(StorageError):
                await self._read_clock()

    async def close(self) -> None:
        self._outages.close()
        self.clips.close()
        with suppress(StorageError):
            await self.event_log.store_held()
        self._save_checkpoints(list(self._unsaved))
        self.occupancy.save()
        self.alerting.incidents.save()

    async def change_settings(self, changes: Mapping[str, object], expected: Expected = None) -> SiteSettings:
        async with self._changing:
            check_revision(revision_of(self.settings), expected)
            settings = self.settings.model_copy(update=changes)
            await self._database.configure(partial(site.save, settings))
            self._adopt(settings)
        await self._prune()
        return settings

    async def save_and_prune(self) -> None:
        """For ever. The database reports its own failures."""
        for turn in itertools.count():
            await asyncio.sleep(SAVE_EVERY_S)
            self.occupancy.save()
            is_pruning = turn % SAVES_BETWEEN_PRUNINGS == 0
            # A stream with nobody in a zone has little to lose, and writes wear a memory card out.
            self._save_checkpoints([name for name, each in self._unsaved.items() if is_pruning or each.has_visits])
            with suppress(StorageError):
                if is_pruning:
                    await self._prune()
            with suppress(StorageError):
                await self.event_log.store_held()

    async def _read_clock(self) -> None:
        """Once a wrong clock is put right, so are the times of the events that it dated."""
        was_wrong = self._clock.is_wrong
        if correction := self._clock.read(*_read_clocks()):
            self._database.submit(partial(events.redate, self._last_id_at_start, *correction))
            self.occupancy.redate(*correction)
        if self._clock.is_wrong != was_wrong:
            self._adopt(self.settings)
        if correction:
            await self.alerting.incidents.redate(self._last_id_at_start, *correction)

    def _adopt(self, settings: SiteSettings) -> None:
        self.settings = settings
        if settings.clips != self._registry.supervisor.clips.are_on:
            self._registry.supervisor.clips.keep_buffers(settings.clips)
        self._registry.supervisor.configure(SiteWithWrongClock(**dict(settings)) if self._clock.is_wrong else settings)

    def _save_checkpoints(self, names: list[str]) -> None:
        if chosen := {name: self._unsaved.pop(name) for name in names}:
            self._database.submit(partial(_save_checkpoints, chosen))

    async def _prune(self) -> None:
        await self._read_clock()
        safe_ms = self._clock.safe_ms
        while await self._database.run(self.retention(self.settings).prune):
            pass
        for stream in list(self._registry):
            await self._database.run(partial(counts.forget_history, stream.name, safe_ms - HISTORY_DAYS * DAY_MS))
        for forget in audit.delete, incidents.forget_expired:
            await self._database.run(partial(forget, safe_ms - HISTORY_DAYS * DAY_MS))
        if self._clock.trusted_ms:
            await self._database.run(partial(site.save_trusted_ms, self._clock.trusted_ms))

    def _hear(self, stream: Stream, notice: Notice) -> None:
        match notice:
            case ResultReady():
                self.occupancy.add(notice.result, notice.interval_s)
                self.alerting.follow(stream, notice.result)
            case Raised():
                self._unsaved.pop(stream.name, None)
                self.event_log.record(
                    Entry(stream.name, to_ms(notice.time), notice.events, notice.jpeg, notice.lines, notice.checkpoint)
                )
            case Checkpointed():
                self._unsaved[stream.name] = notice.checkpoint
                if notice.urgent:
                    self._save_checkpoints([stream.name])
            case StateChanged():
                self._on_change(stream)
            case Removed():
                self._unsaved.pop(stream.name, None)
                self._outages.forget(stream.name)
                self.occupancy.forget(stream.name)
                self.alerting.forget(stream.name)

    def _on_change(self, stream: Stream) -> None:
        self._outages.on_change(stream)
        self.occupancy.interrupt(stream.name)
        if stream.state is State.ENDED:
            self.occupancy.save()


def _read_clocks() -> tuple[int, int]:
    return now_ms(), time.monotonic_ns() // 10**6


def _save_checkpoints(by_stream: dict[str, Checkpoint], connection: sqlite3.Connection) -> None:
    for stream, checkpoint in by_stream.items():
        checkpoints.save(stream, checkpoint, connection)
