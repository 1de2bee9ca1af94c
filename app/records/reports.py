"""Counts as people read them: always beside the time that was not watched."""

import sqlite3
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from app.domain.results import ZoneState
from app.store import counts
from app.store.counts import BUCKET_MS, Total
from app.store.times import from_ms

MOST_GAPS = 1000


class Gap(BaseModel):
    start: datetime
    end: datetime


class LineCount(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    name: str
    inward: int = Field(serialization_alias="in")
    outward: int = Field(serialization_alias="out")


class LineTotal(LineCount):
    since: datetime
    unwatched_s: float = Field(description="Since then")


class Counts(BaseModel):
    people: int | None = Field(description="In the picture now; null when that is unknown")
    zones: list[ZoneState] | None = Field(description="Null when unknown")
    lines: list[LineTotal]


class Bucket(BaseModel):
    start: datetime
    watched_s: float
    mean: float = Field(description="People in the picture, over the time that was watched")
    peak: int = Field(description="The most that stayed for half a second")


class History(BaseModel):
    since: datetime
    until: datetime
    bucket_s: int = BUCKET_MS // 1000
    people: list[Bucket] = Field(description="Buckets that were never watched are left out")
    lines: list[LineCount]
    unwatched_s: float
    gaps: list[Gap] = Field(description=f"In order; only the longest {MOST_GAPS}")


def line_totals(stream: str, lines: list[str], now_ms: int, connection: sqlite3.Connection) -> list[LineTotal]:
    stored = counts.totals(stream, connection)
    totals = {name: stored.get(name, Total(0, 0, now_ms)) for name in lines}
    unwatched_s = {
        since_ms: _length_s(counts.gaps(stream, since_ms, now_ms, connection))
        for since_ms in {total.since_ms for total in totals.values()}
    }
    return [
        LineTotal(name=name, inward=inward, outward=outward, since=from_ms(since_ms), unwatched_s=unwatched_s[since_ms])
        for name, (inward, outward, since_ms) in totals.items()
    ]


def history(stream: str, lines: list[str], since_ms: int, until_ms: int, connection: sqlite3.Connection) -> History:
    """`since_ms` is on a bucket's edge."""
    gaps = counts.gaps(stream, since_ms, until_ms, connection)
    longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS])
    crossings = counts.crossings(stream, since_ms, until_ms, connection)
    return History(
        since=from_ms(since_ms),
        until=from_ms(until_ms),
        people=[_bucket(each) for each in counts.occupancy(stream, since_ms, until_ms, connection) if each.watched_s],
        lines=[LineCount(name=line, inward=crossings[line][0], outward=crossings[line][1]) for line in lines],
        unwatched_s=_length_s(gaps),
        gaps=[Gap(start=from_ms(start_ms), end=from_ms(end_ms)) for start_ms, end_ms in longest],
    )


def _bucket(stored: counts.Occupancy) -> Bucket:
    mean = round(stored.person_s / stored.watched_s, 2)
    return Bucket(start=from_ms(stored.start_ms), watched_s=round(stored.watched_s, 1), mean=mean, peak=stored.peak)


def _length_s(gaps: list[tuple[int, int]]) -> float:
    return round(sum(end_ms - start_ms for start_ms, end_ms in gaps) / 1000, 1)
