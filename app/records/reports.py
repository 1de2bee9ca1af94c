"""Counts as people read them: always beside the time that was not watched."""

import sqlite3
from collections import defaultdict
from datetime import datetime
from functools import cache

from pydantic import BaseModel, ConfigDict, Field

from app.domain.results import FrameResult, ZoneState
from app.domain.shapes import Line
from app.domain.streams import StreamSpec
from app.records.head_counts import headline, in_picture, in_zone
from app.store import counts
from app.store.counts import BUCKET_MS, Total
from app.store.times import from_ms

MOST_GAPS = 1000


class Gap(BaseModel):
    start: datetime
    end: datetime


class Flow(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    inward: int = Field(default=0, serialization_alias="in")
    outward: int = Field(default=0, serialization_alias="out")

    def add(self, inward: int, outward: int) -> None:
        self.inward += inward
        self.outward += outward


class FlowBucket(Flow):
    start: datetime


class LabelTotal(Flow):
    since: datetime
    unwatched_s: float = Field(description="Since then")


class _Line(Flow):
    """`in` and `out` count people. For a line that is not for people, they count all its labels."""

    id: str
    name: str


class LineCount(_Line):
    labels: dict[str, Flow] = {}
    retired: datetime | None = Field(default=None, description="When it was deleted, turned round, or lost `labels`")


class LineTotal(_Line, LabelTotal):
    labels: dict[str, LabelTotal]


class ZoneCount(ZoneState):
    people: int = Field(description="For a zone that is not for people, the objects of all its labels")
    labels: dict[str, int]


class Counts(BaseModel):
    people: int | None = Field(description="In the picture now; null when that is unknown")
    labels: dict[str, int] | None = Field(description="Likewise, by label")
    zones: list[ZoneCount] | None = Field(description="Null when unknown")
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
    crossings: list[FlowBucket] = Field(description="The `in` and `out` of all `lines`, in the buckets that have any")
    unwatched_s: float
    gaps: list[Gap] = Field(description=f"In order; only the longest {MOST_GAPS}")


def present_counts(result: FrameResult | None, spec: StreamSpec, lines: list[LineTotal]) -> Counts:
    if result is None or result.impaired:
        return Counts(people=None, labels=None, zones=None, lines=lines)
    by_name = {zone.name: in_zone(result, zone) for zone in spec.zones}
    zones = [
        ZoneCount(
            name=state.name, armed=state.armed, labels=labels, people=sum(labels[each] for each in headline(labels))
        )
        for state in result.zones or []
        if (labels := by_name.get(state.name))
    ]
    return Counts(people=result.people, labels=in_picture(result, spec), zones=zones, lines=lines)


def line_totals(stream: str, lines: list[Line], now_ms: int, connection: sqlite3.Connection) -> list[LineTotal]:
    stored = counts.totals(stream, connection)
    unwatched_s = cache(lambda since_ms: _length_s(counts.gaps(stream, since_ms, now_ms, connection)))

    def total_of(line: Line, labels: list[str]) -> LabelTotal:
        parts = [stored.get(line.key, {}).get(label, Total(0, 0, now_ms)) for label in labels]
        inward, outward, starts_ms = zip(*parts, strict=True)
        since_ms = min(starts_ms)
        return LabelTotal(
            inward=sum(inward), outward=sum(outward), since=from_ms(since_ms), unwatched_s=unwatched_s(since_ms)
        )

    return [
        LineTotal(
            id=line.key,
            name=line.name,
            labels={label: total_of(line, [label]) for label in line.labels},
            **dict(total_of(line, headline(line.labels))),
        )
        for line in lines
    ]


def history(stream: str, lines: list[Line], since_ms: int, until_ms: int, connection: sqlite3.Connection) -> History:
    """`since_ms` is on a bucket's edge."""
    added_ms = counts.added_ms(stream, connection)
    gaps = counts.gaps(stream, max(since_ms, added_ms or 0), until_ms, connection)
    longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS])
    line_counts, crossings = _crossings(stream, lines, since_ms, until_ms, connection)
    return History(
        since=from_ms(since_ms),
        until=from_ms(until_ms),
        added=None if added_ms is None else from_ms(added_ms),
        people=[_bucket(each) for each in counts.occupancy(stream, since_ms, until_ms, connection) if each.watched_s],
        lines=line_counts,
        crossings=crossings,
        unwatched_s=_length_s(gaps),
        gaps=[Gap(start=from_ms(start_ms), end=from_ms(end_ms)) for start_ms, end_ms in longest],
    )


def _crossings(
    stream: str, lines: list[Line], since_ms: int, until_ms: int, connection: sqlite3.Connection
) -> tuple[list[LineCount], list[FlowBucket]]:
    counted: dict[tuple[str, int | None], LineCount] = {
        (line.key, None): LineCount(id=line.key, name=line.name, labels={label: Flow() for label in line.labels})
        for line in lines
    }
    crossed: list[tuple[LineCount, str, list[tuple[int, int, int]]]] = []
    for counter, key, name, label, _, retired_ms in counts.counters(stream, connection):
        if rows := counts.crossings(counter, since_ms, until_ms, connection):
            retired = from_ms(retired_ms) if retired_ms else None
            line = counted.setdefault((key, retired_ms), LineCount(id=key, name=name, retired=retired))
            line.labels[label] = Flow(inward=sum(row[1] for row in rows), outward=sum(row[2] for row in rows))
            crossed.append((line, label, rows))
    buckets: defaultdict[int, Flow] = defaultdict(Flow)
    for line, label, rows in crossed:
        if label in headline(line.labels):
            line.add(line.labels[label].inward, line.labels[label].outward)
            for start_ms, inward, outward in rows:
                buckets[start_ms].add(inward, outward)
    return list(counted.values()), [FlowBucket(start=from_ms(ms), **dict(buckets[ms])) for ms in sorted(buckets)]


def _bucket(stored: counts.Occupancy) -> Bucket:
    mean = round(stored.person_s / stored.watched_s, 2)
    return Bucket(start=from_ms(stored.start_ms), watched_s=round(stored.watched_s, 1), mean=mean, peak=stored.peak)


def _length_s(gaps: list[tuple[int, int]]) -> float:
    return round(sum(end_ms - start_ms for start_ms, end_ms in gaps) / 1000, 1)
