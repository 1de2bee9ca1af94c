"""Reads a report's figures in short turns of the database, and sums them away from the event loop."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from app.domain.incidents import IncidentState
from app.domain.site import SiteSettings, zone_text
from app.domain.streams import StreamSpec
from app.records.report import figures
from app.records.report.period import HOURS, Period
from app.records.retention import DAY_MS
from app.store import counts, incidents
from app.store.database import Database
from app.store.incidents import Tally
from detector.arrays import Doubles

T = TypeVar("T")

_PEAK = 2  # its column among the values of `counts.Occupancy`
_OCCUPANCY_WIDTH = 7


@dataclass(frozen=True)
class _Camera:
    """By the hour of the day: its occupancy, and the time that it should have watched."""

    report: figures.CameraReport
    occupancy: Doubles
    due_s: Doubles


async def gather(
    database: Database,
    site: SiteSettings,
    period: Period,
    cameras: Sequence[tuple[StreamSpec, int]],
    streams: Sequence[str],
) -> figures.Report:
    """Each camera comes with the time up to which it is recorded. `streams` chooses the incidents; empty for all."""
    reader, specs = _Reader(database, period), {spec.name: spec for spec, _ in cameras}
    found = [await reader.camera(spec, settled_ms) for spec, settled_ms in cameras]
    tallies = [each for each in await reader.rows(incidents.tally, 2 * DAY_MS) if not streams or each.stream in streams]
    since, reports = period.local(period.since_ms), [each.report for each in found]
    return figures.Report(
        site=site.name,
        time_zone=site.time_zone or zone_text(since),
        since=since,
        until=period.local(period.until_ms),
        days=period.days,
        **_watch(sum(each.watched_s for each in reports), sum(each.watched_s + each.unwatched_s for each in reports)),
        people=_people(
            [(each.occupancy, each.due_s) for each in found if each.report.people or not each.report.watched_s]
        ),
        incidents=await asyncio.to_thread(_incidents, tallies, specs),
        cameras=reports,
    )


@dataclass(frozen=True)
class _Reader:
    database: Database
    period: Period

    async def rows(self, read: Callable[..., list[T]], step_ms: int | None = None) -> list[T]:
        rows: list[T] = []
        for since_ms, until_ms in self.period.slices(step_ms):
            rows += await self.database.run(partial(read, since_ms, until_ms))
        return rows

    async def camera(self, spec: StreamSpec, settled_ms: int) -> _Camera:
        name, hourly = spec.name, self.period.is_hourly
        return await asyncio.to_thread(
            _camera,
            self.period,
            spec,
            await self.database.run(partial(counts.added_ms, name)),
            settled_ms,
            await self.rows(partial(counts.gaps, name), 100 * DAY_MS),
            await self.rows(partial(counts.occupancy_rows, name, hourly=hourly)),
            {
                counter: await self.rows(partial(counts.crossings, counter.id, hourly=hourly))
                for counter in await self.database.run(partial(counts.counters, name))
            },
        )


def _camera(
    period: Period,
    spec: StreamSpec,
    added_ms: int | None,
    settled_ms: int,
    gaps: list[tuple[int, int]],
    buckets: list[tuple[Any, ...]],
    crossings: dict[counts.Counter, list[tuple[int, int, int]]],
) -> _Camera:
    whole = period.since_ms, period.until_ms

    def watched_s(start_ms: int, end_ms: int) -> Doubles:
        span = max(start_ms, added_ms or 0), min(end_ms, settled_ms)
        return period.seconds_in(whole, *span) - period.seconds_in(gaps, *span)

    due, watched = period.seconds_in(whole, added_ms or 0, settled_ms), watched_s(*whole)
    due_s, occupancy = period.by_hour_of_day(due), period.fold(buckets, _OCCUPANCY_WIDTH)
    occupancy[:, _PEAK] = period.fold([(row[0], row[1 + _PEAK]) for row in buckets], 1, np.maximum)[:, 0]
    scheduled, lines = {line.key for line in spec.lines if line.schedule}, []
    for counter, rows in crossings.items():
        if rows or counter.retired_ms is None:
            counted_s = period.by_hour_of_day(watched_s(counter.drawn_ms, counter.retired_ms or period.until_ms))
            table = np.column_stack([counted_s, due_s, period.fold(rows, 2)])
            line = figures.LineFlow(
                id=counter.line,
                name=counter.name,
                label=counter.label,
                retired=period.local(counter.retired_ms) if counter.retired_ms else None,
                scheduled=counter.line in scheduled,
                hours=[figures.FlowHour(hour=hour, **_flow(*row)) for hour, row in enumerate(table.tolist())],
                **_flow(*table.sum(axis=0).tolist()),
            )
            lines.append(line)
    report = figures.CameraReport(
        name=spec.name,
        title=spec.title,
        added=None if added_ms is None else period.local(added_ms),
        **_watch(watched.sum(), due.sum()),
        watched_by_day=list(map(_share, period.by_day(watched).tolist(), period.by_day(due).tolist())),
        people=_people([(occupancy, due_s)]),
        lines=lines,
    )
    return _Camera(report, occupancy, due_s)


def _share(part_s: float, whole_s: float) -> float | None:
    """Rounded down, so that only a time with no gap reads as 1."""
    return min(math.floor(round(part_s / whole_s * 1e4, 4)) / 1e4, 1) if whole_s > 0 else None


def _watch(watched_s: float, due_s: float) -> dict[str, Any]:
    unwatched_s = round(due_s - watched_s, 1)
    return {"watched_s": round(watched_s, 1), "unwatched_s": unwatched_s, "watched_share": _share(watched_s, due_s)}


def _flow(watched_s: float, due_s: float, inward: float, outward: float) -> dict[str, Any]:
    ways = (round(inward), round(outward)) if watched_s or inward or outward else (None, None)
    return {"watched_share": _share(watched_s, due_s), "inward": ways[0], "outward": ways[1]}


def _people(cameras: Sequence[tuple[Doubles, Doubles]]) -> figures.People | None:
    """From each camera's occupancy and due time. Each one's mean is over the time that it watched."""
    tables = np.reshape([occupancy for occupancy, _ in cameras], (-1, HOURS, _OCCUPANCY_WIDTH))
    watched_s, person_s, peaks, *gear = tables.transpose(2, 0, 1)
    if not watched_s.any():
        return None
    due_s = np.sum([due_s for _, due_s in cameras], axis=0)
    means = np.divide(person_s, watched_s, out=np.zeros_like(person_s), where=watched_s > 0).sum(axis=0)
    columns = np.column_stack([watched_s.sum(axis=0), due_s, means, peaks.max(axis=0)]).tolist()
    total_s, gear_s = float(person_s.sum()), [float(each.sum()) for each in gear]
    return figures.People(
        person_s=round(total_s, 1),
        peak=int(peaks.max()),
        hours=[
            figures.PeopleHour(
                hour=hour,
                watched_share=_share(watched, due),
                mean=round(mean, 3) if watched else None,
                peak=peak if watched else None,
            )
            for hour, (watched, due, mean, peak) in enumerate(columns)
        ],
        helmet=_gear(total_s, *gear_s[:2]),
        vest=_gear(total_s, *gear_s[2:]),
    )


def _gear(person_s: float, worn_s: float, not_worn_s: float) -> figures.Gear:
    unknown_s = round(max(person_s - worn_s - not_worn_s, 0), 1)
    return figures.Gear(worn_s=round(worn_s, 1), not_worn_s=round(not_worn_s, 1), unknown_s=unknown_s)


def _incidents(tallies: list[Tally], specs: dict[str, StreamSpec]) -> figures.Incidents:
    """A zone that was renamed stays one place, under its latest name."""
    names = {(name, shape.key): shape.name for name, spec in specs.items() for shape in (*spec.zones, *spec.lines)}
    by_place = defaultdict(list)
    for each in tallies:
        by_place[each.stream, each.shape_id].append(each)
    places = [
        figures.PlaceIncidents(
            stream=stream,
            zone=names.get((stream, key or ""), its[-1].shape),
            types=_sums(its, "type"),
            **_outcomes(its),
        )
        for (stream, key), its in by_place.items()
    ]
    return figures.Incidents(places=sorted(places, key=lambda place: -place.total), **_outcomes(tallies))


def _sums(tallies: list[Tally], field: str) -> dict[str, int]:
    sums = Counter[str]()
    for each in tallies:
        sums[getattr(each, field)] += each.number
    return dict(sums.most_common())


def _outcomes(tallies: list[Tally]) -> dict[str, Any]:
    sums = _sums(tallies, "state")
    return {"total": sum(sums.values())} | {state.value: sums.get(state, 0) for state in IncidentState}
