"""A report's period, cut into the hours of the site's clock."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

import numpy as np
from numpy.typing import ArrayLike

from app.store.counts import BUCKET_MS
from app.store.events import HOUR_MS
from app.store.times import from_ms
from detector.arrays import Doubles

HOURS = 24
_ROWS_A_TURN = 4000  # so that no turn of the database holds up an alert


class Period:
    """It is widened to whole hours, but ends by `now_ms`. A day has 23 to 25 hours."""

    def __init__(self, since_ms: int, until_ms: int, now_ms: int, zone: tzinfo | None) -> None:
        self._zone = zone
        edges_ms, starts = [since_ms - _past_hour_ms(self.local(since_ms))], []
        while edges_ms[-1] < min(until_ms, now_ms):
            starts.append(self.local(edges_ms[-1]))
            edges_ms.append(edges_ms[-1] + HOUR_MS - _past_hour_ms(starts[-1]))
        # Only then can the sums by UTC hour be used. India's hours begin at half past.
        self.is_hourly = all(edge_ms % HOUR_MS == 0 for edge_ms in edges_ms)
        self.since_ms, self.until_ms = edges_ms[0], max(min(edges_ms[-1], now_ms), edges_ms[0])
        self.edges_ms = np.array([*edges_ms[:-1], self.until_ms], float)
        self.days = sorted({start.date() for start in starts})
        numbers = {day: number for number, day in enumerate(self.days)}
        self._day = np.array([numbers[start.date()] for start in starts], int)
        self._hour = np.array([start.hour for start in starts], int)

    def local(self, time_ms: int) -> datetime:
        return from_ms(time_ms).astimezone(self._zone)

    def slices(self, step_ms: int | None = None) -> Iterator[tuple[int, int]]:
        """By default, each holds as many rows of counts as may be read in one turn."""
        step_ms = step_ms or _ROWS_A_TURN * (HOUR_MS if self.is_hourly else BUCKET_MS)
        for start_ms in range(self.since_ms, self.until_ms, step_ms):
            yield start_ms, min(start_ms + step_ms, self.until_ms)

    def seconds_in(self, spans_ms: ArrayLike, start_ms: float, end_ms: float) -> Doubles:
        """For each hour: how long it lies both between those times, and in the spans, which are ordered and apart."""
        spans = np.reshape(np.asarray(spans_ms, float), (-1, 2))
        if not len(spans):
            return np.zeros(len(self._hour))
        lengths_ms = spans[:, 1] - spans[:, 0]
        reached_ms = np.column_stack([lengths_ms.cumsum() - lengths_ms, lengths_ms.cumsum()])
        edges_ms = self.edges_ms.clip(start_ms, max(start_ms, end_ms))
        return np.asarray(np.diff(np.interp(edges_ms, spans.ravel(), reached_ms.ravel()).round()) / 1000)

    def by_hour_of_day(self, hourly: Doubles) -> Doubles:
        return np.bincount(self._hour, hourly, HOURS).astype(float)

    def by_day(self, hourly: Doubles) -> Doubles:
        return np.bincount(self._day, hourly, len(self.days)).astype(float)

    def fold(self, rows: Sequence[Sequence[float]], width: int, how: np.ufunc = np.add) -> Doubles:
        """Rows of a start and `width` values, gathered by the hour of the day: (24, width)."""
        table, folded = np.array(rows, float).reshape(-1, 1 + width), np.zeros((HOURS, width))
        how.at(folded, self._hour[np.searchsorted(self.edges_ms, table[:, 0], "right") - 1], table[:, 1:])
        return folded


def _past_hour_ms(local: datetime) -> int:
    return (local.minute * 60 + local.second) * 1000 + local.microsecond // 1000
