"""The tables of counts: `counters`, `crossings`, `occupancy`, and `watched` and `additions`, which say their worth.

A counter holds one line's crossings by one label in one sense. It is retired, with its history, when its line is
deleted or turned round, or loses that label. Crossings and occupancy are also summed by the hour, for long reports.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

from app.domain.events import Direction
from app.domain.geometry import XY
from app.domain.shapes import Line
from app.store.events import HOUR_MS

BUCKET_MS = 300_000  # it divides every time zone's offset

_GRAINS = {"": BUCKET_MS, "hourly_": HOUR_MS}  # by the prefix of their tables
_SUMS = "watched_s", "person_s", "helmet_s", "no_helmet_s", "vest_s", "no_vest_s"
_OCCUPANCY = "watched_s, person_s, peak, helmet_s, no_helmet_s, vest_s, no_vest_s"
_ADD_CROSSINGS = (
    "INSERT INTO {}crossings VALUES (?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET inward = inward + excluded.inward, outward = outward + excluded.outward"
)
_ADD_OCCUPANCY = (
    "INSERT INTO {}occupancy VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    f" peak = max(peak, excluded.peak), {', '.join(f'{name} = {name} + excluded.{name}' for name in _SUMS)}"
)


class Total(NamedTuple):
    inward: int
    outward: int
    since_ms: int


Totals = dict[str, dict[str, Total]]
"""By the id of each line that is drawn now, and then by label."""


class Counter(NamedTuple):
    id: int
    line: str
    name: str
    label: str
    drawn_ms: int
    retired_ms: int | None


@dataclass
class Occupancy:
    """All but `watched_s` and `peak` are in person-seconds. What `person_s` has beyond an item's two is unknown."""

    start_ms: int
    watched_s: float = 0.0
    person_s: float = 0.0
    peak: int = 0
    helmet_s: float = 0.0
    no_helmet_s: float = 0.0
    vest_s: float = 0.0
    no_vest_s: float = 0.0


def follow_lines(stream: str, lines: Iterable[Line], time_ms: int, connection: sqlite3.Connection) -> None:
    """Leave the stream with one counter in use for each label of each line, and no other. The first call dates it."""
    connection.execute("INSERT OR IGNORE INTO additions SELECT name, ? FROM streams WHERE name = ?", (time_ms, stream))
    in_use = connection.execute(
        "SELECT line, label, id, dx, dy FROM counters WHERE stream = ? AND retired_ms IS NULL", [stream]
    )
    spare = {(line, label): (counter, (dx, dy)) for line, label, counter, dx, dy in in_use}
    for line in lines:
        for label in dict.fromkeys(line.labels):
            if (line.key, label) in spare and _same_sense(spare[line.key, label][1], line.span):
                counter, _ = spare.pop((line.key, label))
                connection.execute(
                    "UPDATE counters SET name = ?, dx = ?, dy = ? WHERE id = ?", (line.name, *line.span, counter)
                )
            else:
                row = stream, line.key, line.name, *line.span, time_ms, label, time_ms
                connection.execute("INSERT INTO counters VALUES (NULL, ?, ?, ?, ?, ?, 0, 0, ?, NULL, ?, ?)", row)
    connection.executemany(
        "UPDATE counters SET retired_ms = ? WHERE id = ?", [(time_ms, counter) for counter, _ in spare.values()]
    )


def _same_sense(first: XY, second: XY) -> bool:
    return first[0] * second[0] + first[1] * second[1] >= 0


def reset_totals(stream: str, time_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE counters SET inward = 0, outward = 0, since_ms = ? WHERE stream = ?", (time_ms, stream))


def add_crossing(
    stream: str, line: Line, label: str, direction: Direction, time_ms: int, connection: sqlite3.Connection
) -> None:
    """`line` is as it was drawn when it was crossed. It may have been turned round or deleted since."""
    found = connection.execute(
        "SELECT id, dx, dy FROM counters WHERE stream = ? AND line = ? AND label = ? ORDER BY id DESC",
        (stream, line.key, label),
    ).fetchall()
    counter = next((counter for counter, dx, dy in found if _same_sense((dx, dy), line.span)), None)
    if counter is None:  # the stream is gone
        return
    step = int(direction == "in"), int(direction == "out")
    connection.execute("UPDATE counters SET inward = inward + ?, outward = outward + ? WHERE id = ?", (*step, counter))
    _add(_ADD_CROSSINGS, [(counter, time_ms, *step)], connection)


def _add(statement: str, rows: Sequence[tuple[Any, ...]], connection: sqlite3.Connection) -> None:
    for prefix, grain_ms in _GRAINS.items():
        connection.executemany(statement.format(prefix), [(key, ms - ms % grain_ms, *rest) for key, ms, *rest in rows])


def totals(stream: str, connection: sqlite3.Connection) -> Totals:
    rows = connection.execute(
        "SELECT line, label, inward, outward, since_ms FROM counters WHERE stream = ? AND retired_ms IS NULL", (stream,)
    )
    found: Totals = {}
    for line, label, *total in rows:
        found.setdefault(line, {})[label] = Total(*total)
    return found


def counters(stream: str, connection: sqlite3.Connection) -> list[Counter]:
    """Oldest first."""
    query = "SELECT id, line, name, label, drawn_ms, retired_ms FROM counters WHERE stream = ? ORDER BY id"
    return [Counter(*row) for row in connection.execute(query, (stream,))]


def crossings(
    counter: int, since_ms: int, until_ms: int, connection: sqlite3.Connection, *, hourly: bool = False
) -> list[tuple[int, int, int]]:
    """The start, inward and outward of each bucket, or UTC hour, that starts in that time and has any."""
    return connection.execute(
        f"SELECT start_ms, inward, outward FROM {'hourly_' * hourly}crossings"
        " WHERE counter = ? AND start_ms >= ? AND start_ms < ?",
        (counter, since_ms, until_ms),
    ).fetchall()


def add_occupancy(stream: str, buckets: Iterable[Occupancy], connection: sqlite3.Connection) -> None:
    _add(_ADD_OCCUPANCY, [(stream, *astuple(bucket)) for bucket in buckets], connection)


def occupancy(stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection) -> list[Occupancy]:
    return [Occupancy(*row) for row in occupancy_rows(stream, since_ms, until_ms, connection)]


def occupancy_rows(
    stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection, *, hourly: bool = False
) -> list[tuple[Any, ...]]:
    """The fields of `Occupancy`, for each bucket or UTC hour that starts in that time."""
    return connection.execute(
        f"SELECT start_ms, {_OCCUPANCY} FROM {'hourly_' * hourly}occupancy"
        " WHERE stream = ? AND start_ms >= ? AND start_ms < ? ORDER BY start_ms",
        (stream, since_ms, until_ms),
    ).fetchall()


def save_watched(stream: str, periods: Iterable[tuple[int, int]], connection: sqlite3.Connection) -> None:
    """A period that is saved again has grown."""
    connection.executemany(
        "INSERT INTO watched VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET end_ms = max(end_ms, excluded.end_ms)",
        [(stream, *period) for period in periods],
    )


def added_ms(stream: str, connection: sqlite3.Connection) -> int | None:
    """None if that is unknown. It is never after a time that was watched, even if the clock was ahead."""
    row = connection.execute(
        "SELECT min(time_ms, coalesce((SELECT min(start_ms) FROM watched WHERE stream = ?1), time_ms))"
        " FROM additions WHERE stream = ?1",
        (stream,),
    ).fetchone()
    return row[0] if row else None


def gaps(stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection) -> list[tuple[int, int]]:
    """The parts of that time when the stream was not watched, in order. Periods overlap if the clock was set back."""
    periods = connection.execute(
        "SELECT start_ms, end_ms FROM watched WHERE stream = ? AND start_ms < ? AND end_ms > ? ORDER BY start_ms",
        (stream, until_ms, since_ms),
    )
    found, reached_ms = [], since_ms
    for start_ms, end_ms in [*periods, (until_ms, until_ms)]:
        if start_ms > reached_ms:
            found.append((reached_ms, start_ms))
        reached_ms = max(reached_ms, end_ms)
    return found


def redate(times_ms: range, shift_ms: int, connection: sqlite3.Connection) -> None:
    """Shift the history that a wrong clock dated in that range. A bucket joins the one that holds its middle."""
    values = {"start": times_ms.start, "stop": times_ms.stop, "shift": shift_ms, "bucket": BUCKET_MS}
    overlapping = "start_ms > :start - :bucket AND start_ms < :stop"
    moved = "((max(start_ms, :start) + min(start_ms + :bucket, :stop)) / 2 + :shift) / :bucket * :bucket"
    hours = {"first": (times_ms.start - BUCKET_MS) // HOUR_MS * HOUR_MS, "end": -(-times_ms.stop // HOUR_MS) * HOUR_MS}
    in_hours = "start_ms >= :first AND start_ms < :end"
    for table, key, columns, merge in (
        ("crossings", "counter", "inward, outward", _ADD_CROSSINGS),
        ("occupancy", "stream", _OCCUPANCY, _ADD_OCCUPANCY),
    ):
        # A peak cannot be taken out of its hour, so those hours are summed again from all their buckets.
        connection.execute(f"DELETE FROM hourly_{table} WHERE {in_hours}", hours)
        taken = (
            f"DELETE FROM {table} WHERE {in_hours} RETURNING {key}, iif({overlapping}, {moved}, start_ms), {columns}"
        )
        _add(merge, connection.execute(taken, values | hours).fetchall(), connection)
    for table, changes, column in (
        ("watched", "start_ms = start_ms + :shift, end_ms = end_ms + :shift", "start_ms"),
        ("additions", "time_ms = time_ms + :shift", "time_ms"),
        ("counters", "since_ms = since_ms + :shift", "since_ms"),
        ("counters", "drawn_ms = drawn_ms + :shift", "drawn_ms"),
        ("counters", "retired_ms = retired_ms + :shift", "retired_ms"),
    ):
        within = f"{column} >= :start AND {column} < :stop"
        connection.execute(f"UPDATE OR REPLACE {table} SET {changes} WHERE {within}", values)


def forget_stream(stream: str, connection: sqlite3.Connection) -> None:
    for table in "counters", "occupancy", "hourly_occupancy", "watched":
        connection.execute(f"DELETE FROM {table} WHERE stream = ?", (stream,))


def forget_history(stream: str, until_ms: int, connection: sqlite3.Connection) -> None:
    """Totals stay, and so do the periods that they rest on."""
    for prefix in _GRAINS:
        for rows in (
            "crossings WHERE counter IN (SELECT id FROM counters WHERE stream = ?)",
            "occupancy WHERE stream = ?",
        ):
            connection.execute(f"DELETE FROM {prefix}{rows} AND start_ms < ?", (stream, until_ms))
    connection.execute("DELETE FROM counters WHERE stream = ? AND retired_ms < ?", (stream, until_ms))
    until_ms = min(
        [until_ms, *(each.since_ms for line in totals(stream, connection).values() for each in line.values())]
    )
    connection.execute("DELETE FROM watched WHERE stream = ? AND end_ms < ?", (stream, until_ms))
