"""The "Armed" switch that a broker's clients may turn. It reaches only its destination's streams."""

import re
from functools import partial

from app import limits
from app.domain.destinations import Destination
from app.domain.disarming import DisarmRequest
from app.errors import InputError
from app.records.arming import Arming
from app.store import audit
from app.store.audit import Actor
from app.store.database import Database
from app.supervision.registry import Registry

OFF_MINUTES = 60


class Switch:
    def __init__(self, destination: Destination, arming: Arming, registry: Registry, database: Database) -> None:
        self._destination = destination
        self._arming = arming
        self._registry = registry
        self._database = database

    @property
    def is_on(self) -> bool:
        return not any(each.covers(self._streams()) for each in self._arming.current())

    async def obey(self, command: bytes) -> None:
        """`ON`, `OFF`, or the minutes to disarm for."""
        text, streams = command.decode(errors="replace").strip().upper(), self._streams()
        if text == "ON":
            for each in self._arming.current():
                if not streams or (each.streams and set(each.streams) <= streams):
                    await self._arming.rearm(each.id)
            self._record("DELETE /v1/disarm", {"streams": sorted(streams)})
        else:
            request = DisarmRequest(minutes=_minutes(text), streams=sorted(streams))
            await self._arming.disarm(request, self._actor.name)
            self._record("POST /v1/disarm", request.model_dump())

    @property
    def _actor(self) -> Actor:
        return Actor(f"destination {self._destination.name}")

    def _streams(self) -> set[str]:
        """Empty for the whole site. Those that no longer exist are left out, unless that would widen it so."""
        named = set(self._destination.streams)
        return named & {stream.name for stream in self._registry} or named

    def _record(self, action: str, details: dict[str, object]) -> None:
        self._database.submit(partial(audit.add, self._actor, action, details))


def _minutes(command: str) -> float:
    if command == "OFF":
        return OFF_MINUTES
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", command) and 0 < float(command) <= limits.DISARM_MINUTES:
        return float(command)
    raise InputError(f"send ON, OFF or up to {limits.DISARM_MINUTES} minutes")
