"""The destinations of this service, each with a task that never stops trying. A change is stored before it counts."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module

from app import limits
from app.delivery.faults import DeliveryError
from app.delivery.outbox import Outbox
from app.delivery.switch import Switch
from app.delivery.topics import Topics
from app.delivery.weekly import WeeklyReport
from app.domain.addresses import EMAIL_SCHEMES, scheme_of
from app.domain.destination_edits import edited
from app.domain.destinations import Destination, DestinationSpec, kind_of
from app.domain.events import EventDetails, EventType
from app.domain.revisions import Expected, check_revision, revision_of
from app.errors import ConflictError, InputError, NotFoundError, StorageError
from app.records.event_log import Entry
from app.records.recorder import Recorder
from app.records.report.reporter import Reporter
from app.store import counts
from app.store import destinations as table
from app.store.database import Database
from app.store.times import now_ms
from app.supervision.registry import Registry

logger = logging.getLogger(__name__)


class Dispatch:
    def __init__(self, database: Database, recorder: Recorder, registry: Registry, reporter: Reporter) -> None:
        self._reporter = reporter
        self._database = database
        self._recorder = recorder
        self._registry = registry
        self._outboxes: dict[str, Outbox] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._changing = asyncio.Lock()

    def __iter__(self) -> Iterator[Outbox]:
        return iter(self._outboxes.values())

    def __getitem__(self, name: str) -> Outbox:
        if name not in self._outboxes:
            raise NotFoundError("no destination has that name")
        return self._outboxes[name]

    async def resume(self) -> None:
        for destination in await self._database.run(table.load):
            await self._start(destination)

    async def add(self, spec: DestinationSpec) -> Outbox:
        await _check(spec)
        async with self._changing:
            if spec.name in self._outboxes:
                raise ConflictError(f"a destination named {spec.name} exists already")
            if len(self._outboxes) >= limits.DESTINATIONS:
                raise ConflictError(f"the limit of {limits.DESTINATIONS} destinations is reached")
            destination = Destination(**dict(spec))
            await self._database.configure(partial(table.add, destination))
            return await self._start(destination)

    async def edit(self, name: str, changes: Mapping[str, object], expected: Expected = None) -> Outbox:
        """What is waiting stays, so a mistyped address loses nothing."""
        async with self._changing:
            old = self[name].destination
            check_revision(revision_of(old), expected)
            await _check(new := edited(old, changes))
            await self._stop(name)  # first, so that it saves no progress over the new one's
            try:
                await self._database.configure(partial(table.replace, old, new))
            except StorageError:
                self._run(self[name])
                raise
            return await self._start(new)

    async def test(self, name: str) -> Outbox:
        """It goes behind whatever is waiting. A destination that was gone is tried again."""
        async with self._changing:
            outbox = self[name]
            self._recorder.event_log.record(Entry("", now_ms(), [EventDetails(type=EventType.TEST, destination=name)]))
            if outbox.progress.gone:
                await self._stop(name)
                await outbox.revive()
                self._run(outbox)
            return outbox

    async def skip(self, name: str, *, everything: bool) -> Outbox:
        """Give up the first thing that it is owed, or all, and try the next at once."""
        async with self._changing:
            outbox = self[name]
            await self._stop(name)
            try:
                await outbox.skip(everything=everything)
                outbox.error, outbox.retry_ms = outbox.progress.gone, None
            finally:
                self._run(outbox)
            return outbox

    async def remove(self, name: str, expected: Expected = None) -> None:
        async with self._changing:
            check_revision(revision_of(self[name].destination), expected)
            await self._database.configure(partial(table.delete, name))
            await self._stop(name)
            del self._outboxes[name]

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, list(self._tasks)))

    async def _start(self, destination: Destination) -> Outbox:
        progress = await self._database.run(partial(table.progress, destination))
        logs = self._recorder.event_log, self._recorder.alerting.incidents.messages
        outbox = self._outboxes[destination.name] = Outbox(destination, progress, self._database, *logs)
        self._run(outbox)
        return outbox

    def _run(self, outbox: Outbox) -> None:
        self._tasks[outbox.destination.name] = asyncio.create_task(self._keep_delivering(outbox))

    async def _stop(self, name: str) -> None:
        task = self._tasks.pop(name)
        while not task.done():  # a failure at the same moment can swallow a cancellation
            task.cancel()
            await asyncio.wait([task], timeout=1)

    async def _keep_delivering(self, outbox: Outbox) -> None:
        weekly = WeeklyReport(self._reporter, self._recorder, outbox.destination.streams)
        while not outbox.progress.gone:
            try:
                await self._deliver(outbox, weekly)
            except DeliveryError as error:
                await asyncio.sleep(await outbox.fail(error))
            except StorageError as error:
                await asyncio.sleep(await outbox.fail(DeliveryError(str(error))))
            except Exception as error:
                logger.exception("destination %s failed", outbox.destination.name)
                cause = f"internal error ({type(error).__name__}): see the log"
                await asyncio.sleep(await outbox.fail(DeliveryError(cause)))

    async def _deliver(self, outbox: Outbox, weekly: WeeklyReport) -> None:
        """The clients are slow to import, so only those in use are."""
        destination = outbox.destination
        if kind_of(destination) == "mqtt":
            from app.delivery.mqtt import deliver_by_mqtt

            switch = Switch(destination, self._recorder.alerting.arming, self._registry, self._database)
            await deliver_by_mqtt(outbox, partial(self._retained, destination, switch), switch)
        elif destination.is_for_people:
            await asyncio.to_thread(import_module, "apprise")
            from app.delivery.people import deliver_to_people

            await deliver_to_people(outbox, self._recorder, weekly)
        else:
            from app.delivery.webhook import deliver_by_webhook

            await deliver_by_webhook(outbox)

    async def _retained(self, destination: Destination, switch: Switch, topics: Topics) -> dict[str, str]:
        messages = topics.switch(self._recorder.settings.name, is_armed=switch.is_on)
        for stream in [stream for stream in self._registry if destination.has_stream(stream.name)]:
            totals = await self._database.run(partial(counts.totals, stream.name)) if stream.spec.lines else {}
            messages |= topics.retained(stream, totals)
        return messages


async def _check(spec: DestinationSpec) -> None:
    """What only the whole of it can show, and what only Apprise knows: which of its addresses are sound."""
    if spec.weekly_report and scheme_of(spec.url) not in EMAIL_SCHEMES:
        raise InputError("weekly_report: the report goes only by email, to a mailtos:// or mailto:// address")
    if not (spec.alerts or spec.weekly_report):
        raise InputError("alerts: without alerts or the weekly report, it would be sent nothing")

    def load() -> None:
        from app.delivery.apprise_client import AppriseClient

        AppriseClient(spec)

    try:
        if spec.is_for_people:
            await asyncio.to_thread(load)
    except DeliveryError as error:
        raise InputError(f"url: {error}") from None
