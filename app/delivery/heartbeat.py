"""Calls the site's `heartbeat_url` while it is watched, so that someone else notices when the box is dead."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from app.delivery.faults import DeliveryError
from app.domain.addresses import only_host, words_of

logger = logging.getLogger(__name__)

EVERY_S = 60.0
RETRY_S = 15.0
CHECK_S = 0.5


class Heartbeat:
    def __init__(self, url: Callable[[], str | None], is_watched: Callable[[], bool]) -> None:
        self.error: str | None = None
        self._url = url
        self._is_watched = is_watched

    async def beat(self) -> None:
        """For ever. A new address is called at once."""
        while True:
            self.error = None
            if url := self._url():
                await self._beat_while_set(url)
            await asyncio.sleep(CHECK_S)

    async def _beat_while_set(self, url: str) -> None:
        from app.delivery.http import call, new_client  # slow to import

        due_s, secrets = -math.inf, words_of(url) - words_of(only_host(url))
        async with await new_client() as client:
            while self._url() == url:
                if (now_s := time.monotonic()) >= due_s and self._is_watched():
                    try:
                        await call(client, url, secrets)
                        self.error, due_s = None, now_s + EVERY_S - CHECK_S
                    except DeliveryError as error:
                        if str(error) != self.error:
                            logger.warning("heartbeat: %s", error)
                        self.error, due_s = str(error), now_s + max(RETRY_S, error.retry_after_s or 0)
                await asyncio.sleep(CHECK_S)
