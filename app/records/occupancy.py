"""Keeps the periods when each stream was really watched, and how many people it saw in them."""

import sqlite3
from dataclasses import dataclass, field
from functools import partial

from app.domain.results import FrameResult
from app.store import counts
from app.store.counts import BUCKET_MS, Occupancy
from app.store.database import Database
from app.store.times import to_ms
from app.supervision.status import STALE_S

PEAK_HOLD_MS = 500


@dataclass
class _Unsaved:
    periods: dict[int, int] = field(default_factory=dict)  # each one's end, by its start
    buckets: dict[int, Occupancy] = field(default_factory=dict)


@dataclass
class _Period:
    """`least` is the lowest head count since `least_since_ms`, so that one frame's false alarm makes no peak."""

    start_ms: int
    end_ms: int
    least_since_ms: int
    least: int


class OccupancyLog:
    """Sums head counts and watched time until they are saved. Time not yet saved at a power cut is a gap."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: dict[str, _Period] = {}
        self._unsaved: dict[str, _Unsaved] = {}

    def add(self, result: FrameResult, interval_s: float) -> None:
        """`interval_s` is the usual time between the stream's results."""
        assert result.time
        stream, time_ms, people = result.source, to_ms(result.time), result.people
        period = self._open.get(stream)
        if people is None:
            self.interrupt(stream)
        elif period and 0 <= time_ms - period.end_ms <= 1000 * (interval_s + STALE_S):
            self._extend(period, time_ms, people, self._unsaved.setdefault(stream, _Unsaved()))
        else:
            self._open[stream] = _Period(time_ms, time_ms, time_ms, people)

    def interrupt(self, stream: str) -> None:
        self._open.pop(stream, None)

    def forget(self, stream: str) -> None:
        self.interrupt(stream)
        self._unsaved.pop(stream, None)
        self._database.submit(partial(counts.forget_stream, stream))

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            self._database.submit(partial(_save, unsaved))

    def redate(self, times_ms: range, shift_ms: int) -> None:
        """Shift the history, crossings included, that a wrong clock dated in that range."""
        self._open = {stream: period for stream, period in self._open.items() if period.start_ms not in times_ms}
        self.save()
        self._database.submit(partial(counts.redate, times_ms, shift_ms))

    def watched_until_ms(self, stream: str) -> int | None:
        """The time of the last frame, if a period is open."""
        return self._open[stream].end_ms if stream in self._open else None

    def _extend(self, period: _Period, time_ms: int, people: int, unsaved: _Unsaved) -> None:
        start_ms, step_s = time_ms - time_ms % BUCKET_MS, (time_ms - period.end_ms) / 1000
        bucket = unsaved.buckets.setdefault(start_ms, Occupancy(start_ms))
        bucket.watched_s += step_s
        bucket.person_s += step_s * people
        period.end_ms, period.least = time_ms, min(period.least, people)
        if time_ms - period.least_since_ms >= PEAK_HOLD_MS:
            bucket.peak = max(bucket.peak, period.least)
            period.least_since_ms, period.least = time_ms, people
        unsaved.periods[period.start_ms] = time_ms


def _save(unsaved: dict[str, _Unsaved], connection: sqlite3.Connection) -> None:
    for stream, each in unsaved.items():
        counts.save_watched(stream, each.periods.items(), connection)
        counts.add_occupancy(stream, each.buckets.values(), connection)
