"""Judges the machine's clock, which may start in 1970, or years ahead, and jump when it finds a time server."""

from typing import NamedTuple

from app.records.retention import DAY_MS
from app.store.events import HOUR_MS

EARLIEST_MS = 1_735_689_600_000  # the start of 2025
LONGEST_ABSENCE_MS = 366 * DAY_MS
JUMP_MS = 60_000
# A clock is believed once it has run this long without a jump, even on a box that is switched off every night.
STEADY_MS = HOUR_MS
STEADY_IF_WRONG_MS = 6 * HOUR_MS


class Correction(NamedTuple):
    """What the wrong clock dated in `times_ms` belongs `shift_ms` later."""

    times_ms: range
    shift_ms: int


class SiteClock:
    """`trusted_ms` runs on from the last time that was believed, by a clock that never jumps.

    Each reading is the time of day, `now_ms`, with that steady clock's `uptime_ms`.
    """

    def __init__(self, trusted_ms: int | None, now_ms: int, uptime_ms: int) -> None:
        self.trusted_ms = trusted_ms if trusted_ms and trusted_ms >= EARLIEST_MS else None
        self._now_ms, self._uptime_ms, self._steady_since_ms = now_ms, uptime_ms, uptime_ms
        self.read(now_ms, uptime_ms)

    @property
    def is_wrong(self) -> bool:
        return self.trusted_ms is None or not EARLIEST_MS <= self._now_ms <= self.trusted_ms + LONGEST_ABSENCE_MS

    @property
    def safe_ms(self) -> int:
        """A time that has surely passed, from which ages may be counted."""
        return min(self._now_ms, self.trusted_ms or 0)

    def read(self, now_ms: int, uptime_ms: int) -> Correction | None:
        elapsed_ms, was_wrong = uptime_ms - self._uptime_ms, self.is_wrong
        expected_ms, run_ms = self._now_ms + elapsed_ms, uptime_ms - self._steady_since_ms
        self._now_ms, self._uptime_ms = now_ms, uptime_ms
        if has_jumped := abs(now_ms - expected_ms) > JUMP_MS:
            self._steady_since_ms = uptime_ms
        is_steady = uptime_ms - self._steady_since_ms >= (STEADY_IF_WRONG_MS if self.is_wrong else STEADY_MS)
        if now_ms >= EARLIEST_MS and (self.trusted_ms is None or is_steady):
            self.trusted_ms = now_ms
        elif self.trusted_ms is not None:
            self.trusted_ms += elapsed_ms
        if has_jumped and was_wrong and not self.is_wrong:
            return Correction(range(expected_ms - run_ms - JUMP_MS, expected_ms + JUMP_MS), now_ms - expected_ms)
        return None
