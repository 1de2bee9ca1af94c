"""Progress as lines of the log, which suit a terminal and a file alike."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)

_FIRST_S, _EVERY_S = 10.0, 30.0


def progress(items: Sequence[T], what: str, done: int = 0, detail: Callable[[], str] = str) -> Iterator[T]:
    """Yield the `items` after the first `done`, and now and then log how long the rest will take."""
    start = time.monotonic()
    due = start + _FIRST_S
    for count, item in enumerate(items[done:], done + 1):
        yield item
        if (now := time.monotonic()) >= due:
            left_s = (now - start) / (count - done) * (len(items) - count)
            log.info("%s: %d of %d, %s left%s", what, count, len(items), duration(left_s), detail())
            due = now + _EVERY_S


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 2:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
