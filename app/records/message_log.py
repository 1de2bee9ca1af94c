"""The messages for people, which destinations follow as others follow the events."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from app.domain.incidents import Message
from app.errors import StorageError
from app.store import messages
from app.store.database import Database

_IN_MEMORY = 64  # with their pictures, so that people are told even while the disk fails


class MessageLog:
    """`grown` is set, and replaced, when a message comes."""

    def __init__(self, database: Database) -> None:
        self.last_id = 0
        self.grown = asyncio.Event()
        self._database = database
        self._recent: deque[Message] = deque(maxlen=_IN_MEMORY)

    def publish(self, published: Iterable[Message]) -> None:
        """Those that it has had before are passed over."""
        if new := [each for each in published if each.id > self.last_id]:
            self._recent += new
            self.last_id = new[-1].id
            self.grown.set()
            self.grown = asyncio.Event()

    async def after(self, message_id: int) -> list[Message]:
        stored: list[Message] = []
        with suppress(StorageError):
            stored = await self._database.run(partial(messages.after, message_id))
        found = {each.id: each for each in (*stored, *self._recent) if each.id > message_id}
        return [found[each] for each in sorted(found)]
