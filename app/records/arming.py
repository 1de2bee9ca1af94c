"""What is disarmed now. A change is stored before it counts."""

import asyncio
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from app import limits
from app.domain.disarming import Disarming, DisarmRequest
from app.domain.events import Event
from app.domain.incidents import FAULTS
from app.domain.scope import Scope
from app.errors import ConflictError, InputError, NotFoundError
from app.store import audit, disarmings
from app.store.audit import Actor
from app.store.database import Database
from app.supervision.registry import Registry


class Arming:
    """`on_rearm` hears of each disarming that ends."""

    def __init__(self, database: Database, registry: Registry, on_rearm: Callable[[Disarming], None]) -> None:
        self._database = database
        self._registry = registry
        self._on_rearm = on_rearm
        self._stored: list[Disarming] = []
        self._changing = asyncio.Lock()

    async def open(self) -> None:
        self._stored = await self._database.run(disarmings.load)

    def current(self) -> list[Disarming]:
        now = datetime.now(UTC)
        return [each for each in self._stored if each.holds_at(now)]

    def silences(self, event: Event) -> bool:
        return event.type not in FAULTS and any(each.has_event(event) for each in self.current())

    async def disarm(self, request: DisarmRequest, by: str) -> None:
        """It replaces an earlier one of the same streams and zones."""
        self._check(request)
        async with self._changing:
            now, scope = datetime.now(UTC), (set(request.streams), set(request.zones))
            others = [each for each in self._stored if (set(each.streams), set(each.zones)) != scope]
            if len(others) >= limits.DISARMINGS:
                raise ConflictError(f"the limit of {limits.DISARMINGS} disarmings at a time is reached")
            times = {"since": now, "until": now + timedelta(minutes=request.minutes)}
            new = Disarming(id=secrets.token_hex(6), streams=request.streams, zones=request.zones, by=by, **times)
            await self._database.run(partial(disarmings.save, [*others, new]))
            self._stored = [*others, new]

    async def rearm(self, disarming_id: str | None = None) -> None:
        """End one disarming, or all."""
        async with self._changing:
            ending = [each for each in self._stored if disarming_id in (None, each.id)]
            if disarming_id is not None and not ending:
                raise NotFoundError("no disarming has that id")
            await self._database.run(partial(disarmings.save, [each for each in self._stored if each not in ending]))
            self._end(ending)

    async def expire(self) -> None:
        """It does not wait for the disk: a failing one must not keep the site disarmed."""
        async with self._changing:
            current = self.current()
            if ending := [each for each in self._stored if each not in current]:
                self._end(ending)
                self._database.submit(partial(disarmings.save, current))
            for each in ending:
                details = each.model_dump(include={"streams", "zones"})
                self._database.submit(partial(audit.add, Actor("mspw"), "DELETE /v1/disarm", details))

    def _end(self, ending: list[Disarming]) -> None:
        self._stored = [each for each in self._stored if each not in ending]
        for each in ending:
            self._on_rearm(each)

    def _check(self, scope: Scope) -> None:
        """Someone who mistypes a name must not believe that it is disarmed."""
        if unknown := set(scope.streams) - {stream.name for stream in self._registry}:
            raise InputError(f"no stream is named {min(unknown)}")
        if unknown_zones := scope.unknown_zones(stream.spec for stream in self._registry):
            where = f" on {', '.join(scope.streams)}" if scope.streams else ""
            raise InputError(f"no zone or line{where} is named {unknown_zones[0]!r}")
