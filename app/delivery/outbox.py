"""One destination's place in the events, which moves on only when the other end has taken them."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from app.backoff import Backoff
from app.domain.destinations import Destination
from app.domain.events import Event
from app.errors import StorageError
from app.records.event_log import EventLog
from app.store import destinations
from app.store.database import Database
from app.store.events import Selection

logger = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 15.0


class DeliveryError(Exception):
    """The other end did not take an event. The message names the cause, and holds no address or secret."""


class Outbox:
    def __init__(self, destination: Destination, last_id: int, database: Database, event_log: EventLog) -> None:
        self.destination = destination
        self.last_id = last_id
        self.error: str | None = None
        self.doubt: str | None = None  # from the last test, which was taken but may not have been passed on
        self._database = database
        self._event_log = event_log
        self._backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)

    @property
    def problem(self) -> str | None:
        return self.error or self.doubt

    async def drain(self, send: Callable[[Event], Awaitable[None]]) -> None:
        """For ever, or until `send` raises: hand it each event that is owed, one at a time."""
        async for page in self._event_log.follow(Selection(after=self.last_id)):
            for event in page:
                if is_wanted := self.destination.wants(event):
                    await send(event)
                    self.succeed()
                if is_wanted or event is page[-1]:
                    await self._advance(event.id)

    def succeed(self) -> None:
        if self.error:
            logger.info("destination %s works again", self.destination.name)
        self.error = None
        self._backoff.reset()

    def fail(self, error: str) -> float:
        """Returns how long to wait before trying again."""
        if error != self.error:
            logger.warning("destination %s: %s", self.destination.name, error)
        self.error = error
        return self._backoff.next_pause_s()

    async def _advance(self, event_id: int) -> None:
        self.last_id = event_id
        with suppress(StorageError):  # at worst, a restart sends some events again
            await self._database.run(partial(destinations.advance, self.destination.name, event_id))
