"""The bounded queue of photos on their way to the worker processes."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from app import limits
from app.errors import UnavailableError
from app.protocol.messages import DetectPhoto
from app.protocol.preview import PhotoResult
from app.supervision.supervisor import Supervisor

WAIT_LIMIT_S = 30.0


class PhotoQueue:
    """Each process searches one photo at a time beside its streams, so uploads get at most half of a busy core."""

    def __init__(self, supervisor: Supervisor) -> None:
        self.waiting = 0
        self.refused = 0
        self._supervisor = supervisor
        self._bytes = 0
        self._first_in_line = asyncio.Lock()

    @contextmanager
    def place(self) -> Iterator[Callable[[int], None]]:
        """Hold a place from before an upload's body is read. Call what this yields with the size of each piece."""
        held = 0

        def grow(size: int) -> None:
            nonlocal held
            held += size
            self._bytes += size
            self._refuse_if(self._bytes > limits.UPLOAD_BYTES_WAITING)

        self._refuse_if(self.waiting >= limits.UPLOADS_WAITING)
        self.waiting += 1
        try:
            yield grow
        finally:
            self.waiting -= 1
            self._bytes -= held

    async def detect(self, photo: DetectPhoto) -> PhotoResult:
        try:
            async with asyncio.timeout(WAIT_LIMIT_S), self._first_in_line:
                process = await self._supervisor.process_where(lambda process: not process.has_photo)
        except TimeoutError:
            self.refused += 1
            raise UnavailableError("no worker process was free in time") from None
        try:
            return cast(PhotoResult, await process.ask(photo))
        finally:
            self._supervisor.capacity_changed.set()

    def _refuse_if(self, is_full: bool) -> None:
        if is_full:
            self.refused += 1
            raise UnavailableError("too many uploads are waiting")
