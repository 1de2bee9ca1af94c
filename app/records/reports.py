"""Counts as people read them: always beside the time that was not watched."""

import sqlite3
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from app.domain.results import ZoneState
from app.domain.shapes import Line
from app.store import counts
from app.store.counts import BUCKET_MS, Crossings, Total
from app.store.times import from_ms

MOST_GAPS = 1000


class Gap(BaseModel):
    start: datetime
    end: datetime


class _Line(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    id: str
    name: str
    inward: int = Field(serialization_alias="in")
    outward: int = Field(serialization_alias="out")


class LineCount(_Line):
    retired: datetime | None = Field(default=None, description="When the line was deleted or turned round")


class LineTotal(_Line):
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
    added: datetime | None = Field(description="Earlier time is neither watched nor a gap. Null if it is unknown")
    bucket_s: int = BUCKET_MS // 1000
    people: list[Bucket] = Field(description="Buckets that were never watched are left out")
    lines: list[LineCount] = Field(description="Those drawn now, then the retired that were crossed in the period")
    unwatched_s: float
    gaps: list[Gap] = Field(description=f"In order; only the longest {MOST_GAPS}")


def line_totals(stream: str, lines: list[Line], now_ms: int, connection: sqlite3.Connection) -> list[LineTotal]:
    stored = counts.totals(stream, connection)
    totals = [stored.get(line.key, Total(0, 0, now_ms)) for line in lines]
    unwatched_s = {
        since_ms: _length_s(counts.gaps(stream, since_ms, now_ms, connection))
        for since_ms in {total.since_ms for total in totals}
    }
    return [
        LineTotal(
            id=line.key,
            name=line.name,
            inward=inward,
            outward=outward,
            since=from_ms(since_ms),
            unwatched_s=unwatched_s[since_ms],
        )
        for line, (inward, outward, since_ms) in zip(lines, totals, strict=True)
    ]


def history(stream: str, lines: list[Line], since_ms: int, until_ms: int, connection: sqlite3.Connection) -> History:
    """`since_ms` is on a bucket's edge."""
    added_ms = counts.added_ms(stream, connection)
    gaps = counts.gaps(stream, max(since_ms, added_ms or 0), until_ms, connection)
    longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS])
    return History(
        since=from_ms(since_ms),
        until=from_ms(until_ms),
        added=None if added_ms is None else from_ms(added_ms),
        people=[_bucket(each) for each in counts.occupancy(stream, since_ms, until_ms, connection) if each.watched_s],
        lines=_line_counts(lines, counts.crossings(stream, since_ms, until_ms, connection)),
        unwatched_s=_length_s(gaps),
        gaps=[Gap(start=from_ms(start_ms), end=from_ms(end_ms)) for start_ms, end_ms in longest],
    )


def _line_counts(lines: list[Line], crossings: list[Crossings]) -> list[LineCount]:
    in_use = {each.line: each for each in crossings if each.retired_ms is None}
    drawn = [in_use.get(line.key, Crossings(line.key, line.name, 0, 0, None)) for line in lines]
    return [
        LineCount(id=line, name=name, inward=inward, outward=outward, retired=from_ms(end_ms) if end_ms else None)
        for line, name, inward, outward, end_ms in drawn + [each for each in crossings if each.retired_ms is not None]
    ]


def _bucket(stored: counts.Occupancy) -> Bucket:
    mean = round(stored.person_s / stored.watched_s, 2)
    return Bucket(start=from_ms(stored.start_ms), watched_s=round(stored.watched_s, 1), mean=mean, peak=stored.peak)


def _length_s(gaps: list[tuple[int, int]]) -> float:
    return round(sum(end_ms - start_ms for start_ms, end_ms in gaps) / 1000, 1)
