"""The tables of counts: `line_totals`, `crossings`, `occupancy`, and `watched`, which says what they are worth."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import NamedTuple

from app.domain.events import Direction

BUCKET_MS = 300_000  # it divides every time zone's offset


class Total(NamedTuple):
    inward: int
    outward: int
    since_ms: int


@dataclass
class Occupancy:
    start_ms: int
    watched_s: float = 0.0
    person_s: float = 0.0
    peak: int = 0


def open_totals(stream: str, lines: Iterable[str], time_ms: int, connection: sqlite3.Connection) -> None:
    rows = [(stream, line, time_ms) for line in lines]
    connection.executemany("INSERT OR IGNORE INTO line_totals VALUES (?, ?, 0, 0, ?)", rows)


def reset_totals(stream: str, time_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute(
        "UPDATE line_totals SET inward = 0, outward = 0, since_ms = ? WHERE stream = ?", (time_ms, stream)
    )


def add_crossing(stream: str, line: str, direction: Direction, time_ms: int, connection: sqlite3.Connection) -> None:
    row = stream, line, int(direction == "in"), int(direction == "out")
    add = "ON CONFLICT DO UPDATE SET inward = inward + excluded.inward, outward = outward + excluded.outward"
    connection.execute(f"INSERT INTO line_totals VALUES (?, ?, ?, ?, ?) {add}", (*row, time_ms))
    connection.execute(f"INSERT INTO crossings VALUES (?, ?, ?, ?, ?) {add}", (*row, time_ms - time_ms % BUCKET_MS))


def totals(stream: str, connection: sqlite3.Connection) -> dict[str, Total]:
    rows = connection.execute("SELECT line, inward, outward, since_ms FROM line_totals WHERE stream = ?", (stream,))
    return {line: Total(*total) for line, *total in rows}


def crossings(stream: str, since_ms: int, until_ms: int, connection: sqlite3.Connection) -> dict[str, tuple[int, int]]:
    """In and out by line, in the buckets that start in that time. Any other line reads as zeros."""
    rows = connection.execute(
        "SELECT line, sum(inward), sum(outward) FROM crossings"
        " WHERE stream = ? AND start_ms >= ? AND start_ms < ? GROUP BY line",
        (stream, since_ms, until_ms),
    )
    return defaultdict(lambda: (0, 0), {line: (inward, outward) for line, inward, outward in rows})


def add_occupancy(stream: str, buckets: Iterable[Occupancy], connection: sqlite3.Connection) -> None:
    connection.executemany(
        "INSERT INTO occupancy VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET watched_s = watched_s"
        " + excluded.watched_s, person_s = person_s + excluded.person_s, peak = max(peak, excluded.peak)",
        [(stream, *astuple(bucket)) for bucket in buckets],
    )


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


def forget_stream(stream: str, connection: sqlite3.Connection) -> None:
    for table in "line_totals", "crossings", "occupancy", "watched":
        connection.execute(f"DELETE FROM {table} WHERE stream = ?", (stream,))


def forget_history(stream: str, until_ms: int, connection: sqlite3.Connection) -> None:
    """Totals stay, and so do the periods that they rest on."""
    for table in "crossings", "occupancy":
        connection.execute(f"DELETE FROM {table} WHERE stream = ? AND start_ms < ?", (stream, until_ms))
    until_ms = min([until_ms, *(total.since_ms for total in totals(stream, connection).values())])
    connection.execute("DELETE FROM watched WHERE stream = ? AND end_ms < ?", (stream, until_ms))
