"""Keeps the periods when each stream was really watched, and how many people it saw in them."""

import sqlite3
from dataclasses import dataclass, field
from functools import partial

from app.domain.results import PERSON, FrameResult
from app.store import counts
from app.store.counts import BUCKET_MS, Occupancy
from app.store.database import Database
from app.store.times import to_ms
from app.supervision.status import STALE_S
from detector.gear import Wearing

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
        stream, time_ms, people = result.source, to_ms(result.time), result.people or 0
        period = self._open.get(stream)
        if result.impaired:
            self.interrupt(stream)
        elif period and 0 <= time_ms - period.end_ms <= 1000 * (interval_s + STALE_S):
            unsaved = self._unsaved.setdefault(stream, _Unsaved())
            if result.seeks_people:
                # A step is cut at a bucket's edge, or else an hour with no gap could seem a frame short.
                for start_ms in range(period.end_ms - period.end_ms % BUCKET_MS, time_ms, BUCKET_MS):
                    end_ms = min(start_ms + BUCKET_MS, time_ms)
                    _count(result, end_ms, period, unsaved.buckets.setdefault(start_ms, Occupancy(start_ms)))
                    period.end_ms = end_ms
            period.end_ms = unsaved.periods[period.start_ms] = time_ms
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


def _count(result: FrameResult, time_ms: int, period: _Period, bucket: Occupancy) -> None:
    people, step_s = [each for each in result.detections if each.label == PERSON], (time_ms - period.end_ms) / 1000
    helmets, vests = [each.helmet for each in people], [each.vest for each in people]
    bucket.watched_s += step_s
    bucket.person_s += step_s * len(people)
    bucket.helmet_s += step_s * helmets.count(Wearing.WORN)
    bucket.no_helmet_s += step_s * helmets.count(Wearing.NOT_WORN)
    bucket.vest_s += step_s * vests.count(Wearing.WORN)
    bucket.no_vest_s += step_s * vests.count(Wearing.NOT_WORN)
    period.least = min(period.least, len(people))
    if time_ms - period.least_since_ms >= PEAK_HOLD_MS:
        bucket.peak = max(bucket.peak, period.least)
        period.least_since_ms, period.least = time_ms, len(people)


def _save(unsaved: dict[str, _Unsaved], connection: sqlite3.Connection) -> None:
    for stream, each in unsaved.items():
        counts.save_watched(stream, each.periods.items(), connection)
        counts.add_occupancy(stream, each.buckets.values(), connection)
