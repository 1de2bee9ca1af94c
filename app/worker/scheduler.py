"""The streams of a process decode and search one at a time, in the order they asked.

Under overload each gets the same number of scheduler, and since it picks its frame when its turn begins, waiting
does not age a result.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.protocol.messages import Message, Turn


class Scheduler:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._guard = threading.Lock()
        self._queue: deque[threading.Event] = deque()

    @contextmanager
    def take(self, run: int) -> Iterator[None]:
        mine = threading.Event()
        with self._guard:
            self._queue.append(mine)
            self._queue[0].set()
        mine.wait()
        try:
            self._send(Turn(run))
            yield
        finally:
            self._send(Turn(None))
            with self._guard:
                self._queue.popleft()
                if self._queue:
                    self._queue[0].set()
