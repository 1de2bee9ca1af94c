"""Deadlines for what a worker process is doing."""

import asyncio

TICK_S = 0.25


class Watchdog:
    """Counts ticks and not the clock, so that a stall of this process is not blamed on the one it watches."""

    def __init__(self) -> None:
        self._limits_s: dict[str, float] = {}
        self._elapsed_s: dict[str, float] = {}

    def arm(self, complaint: str, limit_s: float) -> None:
        self._limits_s[complaint], self._elapsed_s[complaint] = limit_s, 0.0

    def disarm(self, complaint: str) -> None:
        self._elapsed_s.pop(complaint, None)

    def restart_all(self) -> None:
        self._elapsed_s = dict.fromkeys(self._elapsed_s, 0.0)

    async def expiry(self) -> str:
        """Wait for a deadline to pass, and return its complaint."""
        while True:
            await asyncio.sleep(TICK_S)
            for complaint in self._elapsed_s:
                self._elapsed_s[complaint] += TICK_S
                if self._elapsed_s[complaint] >= self._limits_s[complaint]:
                    return complaint
