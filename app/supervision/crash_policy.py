"""Which streams to blame when worker processes die."""

import time
from collections import defaultdict
from collections.abc import Iterable

MEMORY_S = 3600.0
LIMIT = 4


class CrashPolicy:
    """A stream reaches the limit with two deaths in its own turn, or four that its process cannot explain."""

    def __init__(self) -> None:
        self._times_s: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, suspect: str | None, bystanders: Iterable[str]) -> None:
        for name in [*bystanders, *([suspect] * 2 if suspect else [])]:
            self._times_s[name] = [*self._times_s[name], time.monotonic()][-LIMIT:]

    def isolates(self, name: str) -> bool:
        return self.count(name) >= LIMIT

    def count(self, name: str) -> int:
        return sum(time.monotonic() - at_s < MEMORY_S for at_s in self._times_s.get(name, []))

    def forget(self, name: str) -> None:
        self._times_s.pop(name, None)
