"""The destinations of this service, each with a task that never stops trying. A change is stored before it counts."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from functools import partial
from urllib.parse import urlsplit

from app import limits
from app.delivery.outbox import DeliveryError, Outbox
from app.delivery.topics import Topics
from app.domain.destinations import Destination, DestinationSpec
from app.domain.revisions import Expected, check_revision, revision_of
from app.errors import ConflictError, InputError, NotFoundError, StorageError
from app.records.event_log import EventLog
from app.store import counts
from app.store import destinations as table
from app.store.database import Database
from app.supervision.registry import Registry

logger = logging.getLogger(__name__)


class Dispatch:
    def __init__(self, database: Database, event_log: EventLog, registry: Registry) -> None:
        self._database = database
        self._event_log = event_log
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
            new = old.model_copy(update=changes)
            if new.name != name:
                raise InputError("a destination cannot be renamed: add it under the new name and delete this one")
            if old.password and "password" not in changes and urlsplit(new.url).hostname != urlsplit(old.url).hostname:
                raise InputError("the host has changed, so give the password again")
            await self._database.configure(partial(table.replace, new))
            await self._stop(name)
            return await self._start(new)

    async def remove(self, name: str, expected: Expected = None) -> None:
        async with self._changing:
            check_revision(revision_of(self[name].destination), expected)
            await self._database.configure(partial(table.delete, name))
            await self._stop(name)
            del self._outboxes[name]

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, list(self._tasks)))

    async def _start(self, destination: Destination) -> Outbox:
        last_id = (await self._database.run(table.positions))[destination.name]
        outbox = self._outboxes[destination.name] = Outbox(destination, last_id, self._database, self._event_log)
        self._tasks[destination.name] = asyncio.create_task(self._keep_delivering(outbox))
        return outbox

    async def _stop(self, name: str) -> None:
        task = self._tasks.pop(name)
        while not task.done():  # a failure at the same moment can swallow a cancellation
            task.cancel()
            await asyncio.wait([task], timeout=1)

    async def _keep_delivering(self, outbox: Outbox) -> None:
        while True:
            try:
                await self._deliver(outbox)
            except (DeliveryError, StorageError) as error:
                await asyncio.sleep(outbox.fail(str(error)))
            except Exception as error:
                logger.exception("destination %s failed", outbox.destination.name)
                await asyncio.sleep(outbox.fail(f"internal error ({type(error).__name__}): see the log"))

    async def _deliver(self, outbox: Outbox) -> None:
        """The clients are slow to import, so only those in use are."""
        if outbox.destination.is_mqtt:
            from app.delivery.mqtt import deliver_by_mqtt

            await deliver_by_mqtt(outbox, partial(self._retained, outbox.destination))
        else:
            from app.delivery.webhook import deliver_by_webhook

            await deliver_by_webhook(outbox)

    async def _retained(self, destination: Destination, topics: Topics) -> dict[str, str]:
        messages: dict[str, str] = {}
        for stream in [stream for stream in self._registry if destination.covers(stream.name)]:
            totals = await self._database.run(partial(counts.totals, stream.name)) if stream.spec.lines else {}
            messages |= topics.retained(stream, totals)
        return messages
