"""The tables of counts: `counters`, `crossings`, `occupancy`, and `watched` and `additions`, which say their worth.

A counter holds one line's crossings in one sense. It is retired, with its history, when its line is deleted or
turned round.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import NamedTuple

from app.domain.events import Direction
from app.domain.geometry import XY
from app.domain.shapes import Line

BUCKET_MS = 300_000  # it divides every time zone's offset

_ADD_CROSSINGS = (
    "INSERT INTO crossings VALUES (?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET inward = inward + excluded.inward, outward = outward + excluded.outward"
)
_ADD_OCCUPANCY = (
    "INSERT INTO occupancy VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET watched_s = watched_s"
    " + excluded.watched_s, person_s = person_s + excluded.person_s, peak = max(peak, excluded.peak)"
)


class Total(NamedTuple):
    inward: int
    outward: int
    since_ms: int


class Crossings(NamedTuple):
    """One counter's, over some period."""

    line: str
    name: str
    inward: int
    outward: int
    retired_ms: int | None


@dataclass
class Occupancy:
    start_ms: int
    watched_s: float = 0.0
    person_s: float = 0.0
    peak: int = 0


def follow_lines(stream: str, lines: Iterable[Line], time_ms: int, connection: sqlite3.Connection) -> None:
    """Leave the stream with one counter in use for each of `lines`, and no other. Its first call dates the stream."""
    connection.execute("INSERT OR IGNORE INTO additions SELECT name, ? FROM streams WHERE name = ?", (time_ms, stream))
    in_use = connection.execute(
        "SELECT line, id, dx, dy FROM counters WHERE stream = ? AND retired_ms IS NULL", [stream]
    )
    spare = {line: (counter, (dx, dy)) for line, counter, dx, dy in in_use}
    for line in lines:
        if line.key in spare and _same_sense(spare[line.key][1], line.span):
            counter, _ = spare.pop(line.key)
            connection.execute(
                "UPDATE counters SET name = ?, dx = ?, dy = ? WHERE id = ?", (line.name, *line.span, counter)
            )
        else:
            row = stream, line.key, line.name, *line.span, time_ms
            connection.execute("INSERT INTO counters VALUES (NULL, ?, ?, ?, ?, ?, 0, 0, ?, NULL)", row)
    connection.executemany(
        "UPDATE counters SET retired_ms = ? WHERE id = ?", [(time_ms, counter) for counter, _ in spare.values()]
    )


def _same_sense(first: XY, second: XY) -> bool:
    return first[0] * second[0] + first[1] * second[1] >= 0


def reset_totals(stream: str, time_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE counters SET inward = 0, outward = 0, since_ms = ? WHERE stream = ?", (time_ms, stream))


def add_crossing(stream: str, line: Line, direction: Direction, time_ms: int, connection: sqlite3.Connection) -> None:
    """`line` is as it was drawn when it was crossed. It may have been turned round or deleted since."""
    counters = connection.execute(
        "SELECT id, dx, dy FROM counters WHERE stream = ? AND line = ? ORDER BY id DESC", (stream, line.key)
    ).fetchall()
    counter = next((counter for counter, dx, dy in counters if _same_sense((dx, dy), line.span)), None)
    if counter is None:  # the stream is gone
        return
    step = int(direction == "in"), int(direction == "out")
    connection.execute("UPDATE counters SET inward = inward + ?, outward = outward + ? WHERE id = ?", (*step, counter))
    connection.execute(_ADD_CROSSINGS, (counter, time_ms - time_ms % BUCKET_MS, *step))


def totals(stream: str, connection: sqlite3.Connection) -> dict[str, Total]:
    """By the id of each line that is drawn now."""
    rows = connection.execute(
        "SELECT line, inward, outward, since_ms FROM counters WHERE stream = ? AND retired_ms IS NULL", (stream,)
    )
    return {line: Total(*total) for line, *total in rows}


def crossings(stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection) -> list[Crossings]:
    """Of each counter that has any in the buckets which start in that time, oldest counter first."""
    rows = connection.execute(
        "SELECT line, name, sum(crossings.inward), sum(crossings.outward), retired_ms"
        " FROM counters JOIN crossings ON counter = id"
        " WHERE stream = ? AND start_ms >= ? AND start_ms < ? GROUP BY id ORDER BY id",
        (stream, since_ms, until_ms),
    )
    return [Crossings(*row) for row in rows]


def add_occupancy(stream: str, buckets: Iterable[Occupancy], connection: sqlite3.Connection) -> None:
    connection.executemany(_ADD_OCCUPANCY, [(stream, *astuple(bucket)) for bucket in buckets])


def occupancy(stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection) -> list[Occupancy]:
    rows = connection.execute(
        "SELECT start_ms, watched_s, person_s, peak FROM occupancy"
        " WHERE stream = ? AND start_ms >= ? AND start_ms < ? ORDER BY start_ms",
        (stream, since_ms, until_ms),
    )
    return [Occupancy(*row) for row in rows]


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
    for table, columns, merge in (
        ("crossings", f"counter, {moved}, inward, outward", _ADD_CROSSINGS),
        ("occupancy", f"stream, {moved}, watched_s, person_s, peak", _ADD_OCCUPANCY),
    ):
        rows = connection.execute(f"DELETE FROM {table} WHERE {overlapping} RETURNING {columns}", values).fetchall()
        connection.executemany(merge, rows)
    for table, changes, column in (
        ("watched", "start_ms = start_ms + :shift, end_ms = end_ms + :shift", "start_ms"),
        ("additions", "time_ms = time_ms + :shift", "time_ms"),
        ("counters", "since_ms = since_ms + :shift", "since_ms"),
        ("counters", "retired_ms = retired_ms + :shift", "retired_ms"),
    ):
        within = f"{column} >= :start AND {column} < :stop"
        connection.execute(f"UPDATE OR REPLACE {table} SET {changes} WHERE {within}", values)


def forget_stream(stream: str, connection: sqlite3.Connection) -> None:
    for table in "counters", "occupancy", "watched":
        connection.execute(f"DELETE FROM {table} WHERE stream = ?", (stream,))


def forget_history(stream: str, until_ms: int, connection: sqlite3.Connection) -> None:
    """Totals stay, and so do the periods that they rest on."""
    for rows in (
        "crossings WHERE counter IN (SELECT id FROM counters WHERE stream = ?) AND start_ms < ?",
        "counters WHERE stream = ? AND retired_ms < ?",
        "occupancy WHERE stream = ? AND start_ms < ?",
    ):
        connection.execute(f"DELETE FROM {rows}", (stream, until_ms))
    until_ms = min([until_ms, *(total.since_ms for total in totals(stream, connection).values())])
    connection.execute("DELETE FROM watched WHERE stream = ? AND end_ms < ?", (stream, until_ms))
