"""Fan-out to subscribers, none of whom can hold up another."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import NamedTuple

PERISHES_S = 0.5
MAX_WAITING = 256


class _Item(NamedTuple):
    text: str
    expires_s: float


class Subscription:
    """Yields texts in order. A perishable one that has waited too long is dropped if something newer has come."""

    def __init__(self) -> None:
        self._items: deque[_Item] = deque(maxlen=MAX_WAITING)
        self._wake = asyncio.Event()
        self._closed = False

    def put(self, text: str, *, perishable: bool = False) -> None:
        self._items.append(_Item(text, time.monotonic() + PERISHES_S if perishable else math.inf))
        self._drop_perished()
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    async def __aiter__(self) -> AsyncIterator[str]:
        while self._items or not self._closed:
            if self._items:
                self._drop_perished()
                yield self._items.popleft().text
            else:
                self._wake.clear()
                await self._wake.wait()

    def _drop_perished(self) -> None:
        if len(self._items) > 1:
            now, newest = time.monotonic(), self._items.pop()
            self._items = deque([*(item for item in self._items if item.expires_s > now), newest], MAX_WAITING)


class Broadcast:
    def __init__(self) -> None:
        self._subscriptions: set[Subscription] = set()

    def __len__(self) -> int:
        return len(self._subscriptions)

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        subscription = Subscription()
        self._subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.discard(subscription)

    def publish(self, text: str, *, perishable: bool = False) -> None:
        for subscription in self._subscriptions:
            subscription.put(text, perishable=perishable)

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
