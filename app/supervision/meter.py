"""A stream's totals since the service started, and its recent rate."""

import time
from collections import deque
from typing import NamedTuple

from app.protocol.messages import ResultReady

WINDOW_S = 5.0


class _Sample(NamedTuple):
    at_s: float
    dropped: int
    idle_s: float


class Meter:
    def __init__(self) -> None:
        self.processed = 0
        self.dropped = 0
        self.reconnects = 0
        self.cpu_s = 0.0
        self.latency_s = 0.0
        self._samples: deque[_Sample] = deque()

    def add(self, ready: ResultReady) -> None:
        now = time.monotonic()
        self.processed += 1
        self.dropped += ready.dropped
        self.cpu_s += ready.cpu_s
        self.latency_s = ready.age_s
        self._samples.append(_Sample(now, ready.dropped, ready.idle_s))
        while len(self._samples) > 2 and now - self._samples[1].at_s > WINDOW_S:
            self._samples.popleft()

    def restart_window(self) -> None:
        self._samples.clear()

    @property
    def fps(self) -> float:
        return (len(self._samples) - 1) / self._span_s if self._span_s > 0 else 0.0

    @property
    def overloaded(self) -> bool:
        """Over a tenth of the due frames are lost, and the worker is mostly busy: a bursty network leaves it idle."""
        recent = list(self._samples)[1:]
        is_losing = 9 * sum(sample.dropped for sample in recent) > len(recent)
        return self._span_s >= 1 and is_losing and sum(sample.idle_s for sample in recent) < self._span_s / 2

    @property
    def _span_s(self) -> float:
        return self._samples[-1].at_s - self._samples[0].at_s if self._samples else 0.0
