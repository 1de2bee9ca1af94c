"""The `incidents` and `false_alarms` tables, and `expired_incidents`, which keeps what reports count."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.domain.geometry import Box
from app.domain.incidents import Incident, IncidentState
from app.store.events import LAST_ID
from app.store.times import to_ms

MOST_FALSE_ALARMS = 64  # of one stream

_WITH_EVIDENCE = (
    "SELECT id FROM incidents WHERE file_bytes > 0"
    " UNION SELECT evidence_of FROM events WHERE snapshot_bytes > 0 AND evidence_of IS NOT NULL"
)
_EXPIRED = "incidents WHERE started_ms < ? AND NOT keep AND NOT ongoing"
_TALLIED = "started_ms, stream, shape, shape_id, json_extract(details, '$.worst.type') AS type, state"
_EVIDENCE_BYTES = (
    "file_bytes + (SELECT total(snapshot_bytes) FROM events WHERE snapshot_bytes > 0 AND evidence_of = incidents.id)"
)


@dataclass(frozen=True)
class IncidentSelection:
    """The ids are exclusive. The times bound an incident's start: `since_ms` is included and `until_ms` is not."""

    stream: str | None = None
    zone: str | None = None
    state: IncidentState | None = None
    keep: bool | None = None
    ongoing: bool | None = None
    after: int = 0
    before: int = LAST_ID
    since_ms: int | None = None
    until_ms: int | None = None
    newest_first: bool = True
    limit: int = 100

    def holds(self, incident: Incident) -> bool:
        """For an incident that is not stored yet."""
        return (
            self.after < incident.id < self.before
            and self.stream in (None, incident.stream)
            and self.zone in (None, incident.zone or incident.line, incident.place[1])
            and self.state in (None, incident.state)
            and self.keep in (None, incident.keep)
            and self.ongoing in (None, incident.ended is None)
            and (self.since_ms is None or self.since_ms <= to_ms(incident.started))
            and (self.until_ms is None or to_ms(incident.started) < self.until_ms)
        )

    def sql(self) -> tuple[str, list[object]]:
        tests = {
            "id > ?": self.after,
            "id < ?": self.before,
            "stream = ?": self.stream,
            "? IN (shape, shape_id)": self.zone,
            "state = ?": self.state,
            "keep = ?": self.keep,
            "ongoing = ?": self.ongoing,
            "started_ms >= ?": self.since_ms,
            "started_ms < ?": self.until_ms,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given), list(given.values())


class Link(NamedTuple):
    """An event's place in an incident. The picture of one that `is_evidence` is pruned only with the incident's."""

    event_id: int
    incident_id: int
    is_evidence: bool


class Tally(NamedTuple):
    """`type` is that of an incident's worst event."""

    stream: str
    shape: str | None
    shape_id: str | None
    type: str
    state: str
    number: int


def row_of(incident: Incident) -> tuple[object, ...]:
    place = incident.stream, incident.zone or incident.line, incident.place[1]
    status = incident.state, incident.keep, incident.ended is None
    return incident.id, to_ms(incident.started), *place, *status, incident.model_dump_json(exclude_defaults=True)


def save(rows: Iterable[tuple[object, ...]], links: Sequence[Link], connection: sqlite3.Connection) -> None:
    connection.executemany(
        "INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET"
        " started_ms = excluded.started_ms, state = excluded.state, keep = excluded.keep, ongoing = excluded.ongoing,"
        " details = excluded.details",
        rows,
    )
    connection.executemany("UPDATE events SET incident = ?2 WHERE id = ?1", [link[:2] for link in links])
    connection.executemany(
        "UPDATE events SET evidence_of = ?2 WHERE id = (SELECT coalesce(snapshot_of, id) FROM events WHERE id = ?1)",
        [link[:2] for link in links if link.is_evidence],
    )


def page(selection: IncidentSelection, connection: sqlite3.Connection) -> list[Incident]:
    tests, values = selection.sql()
    order = "DESC" if selection.newest_first else "ASC"
    ids = f"SELECT id FROM incidents WHERE {tests} ORDER BY id {order} LIMIT ?"  # so that no details are sorted
    rows = connection.execute(
        f"SELECT details FROM incidents WHERE id IN ({ids}) ORDER BY id {order}", (*values, selection.limit)
    )
    return [Incident.model_validate_json(details) for (details,) in rows]


def count_by_state(selection: IncidentSelection, connection: sqlite3.Connection) -> dict[IncidentState, int]:
    tests, values = selection.sql()
    found = dict(connection.execute(f"SELECT state, count(*) FROM incidents WHERE {tests} GROUP BY state", values))
    return {state: found.get(state, 0) for state in IncidentState}


def newest_id(connection: sqlite3.Connection) -> int:
    """The highest id ever given, though its incident may be gone."""
    return int(connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'incidents'").fetchone()[0])


def oldest_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT coalesce(min(id), ?) FROM incidents", (LAST_ID,)).fetchone()[0])


def set_file_bytes(incident_id: int, size: int, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE incidents SET file_bytes = ? WHERE id = ?", (size, incident_id))


def file_bytes(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT total(file_bytes) FROM incidents WHERE file_bytes > 0").fetchone()[0])


def oldest_with_evidence(connection: sqlite3.Connection) -> int | None:
    """Of those that have ended and are not kept."""
    row = connection.execute(
        f"SELECT id FROM incidents WHERE id IN ({_WITH_EVIDENCE}) AND NOT keep AND NOT ongoing ORDER BY id LIMIT 1"
    ).fetchone()
    return int(row[0]) if row else None


def evidence(connection: sqlite3.Connection) -> tuple[int, int | None]:
    """The size of the evidence that retention may prune, and the start of the oldest incident that has some."""
    size, since_ms = connection.execute(
        f"SELECT total({_EVIDENCE_BYTES}), min(started_ms) FROM incidents WHERE id IN ({_WITH_EVIDENCE}) AND NOT keep"
    ).fetchone()
    return int(size), since_ms


def kept_bytes(connection: sqlite3.Connection) -> int:
    return int(connection.execute(f"SELECT total({_EVIDENCE_BYTES}) FROM incidents WHERE keep").fetchone()[0])


def count_expired(until_ms: int, connection: sqlite3.Connection) -> tuple[int, int]:
    """How many `delete_expired` would take in all, and the size of their files."""
    count, size = connection.execute(f"SELECT count(*), total(file_bytes) FROM {_EXPIRED}", (until_ms,)).fetchone()
    return count, int(size)


def delete_expired(until_ms: int, limit: int, connection: sqlite3.Connection) -> list[int]:
    rows = connection.execute(
        f"DELETE FROM incidents WHERE id IN (SELECT id FROM {_EXPIRED} LIMIT ?) RETURNING id, {_TALLIED}",
        (until_ms, limit),
    ).fetchall()
    connection.executemany("INSERT INTO expired_incidents VALUES (?, ?, ?, ?, ?, ?)", [row[1:] for row in rows])
    return [row[0] for row in rows]


def forget_expired(until_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM expired_incidents WHERE started_ms < ?", (until_ms,))


def tally(since_ms: int, until_ms: int, connection: sqlite3.Connection) -> list[Tally]:
    """Of those that started in that time, expired ones too. The latest come last."""
    within = "WHERE started_ms >= ?1 AND started_ms < ?2"
    rows = connection.execute(
        "SELECT stream, shape, shape_id, type, state, count(*)"
        f" FROM (SELECT {_TALLIED} FROM incidents {within} UNION ALL SELECT * FROM expired_incidents {within})"
        " GROUP BY 1, 2, 3, 4, 5 ORDER BY max(started_ms)",
        (since_ms, until_ms),
    )
    return [Tally(*row) for row in rows]


def save_false_alarm(incident_id: int, stream: str, boxes: list[Box], connection: sqlite3.Connection) -> None:
    """It outlasts its incident. No `boxes` withdraws it."""
    connection.execute("DELETE FROM false_alarms WHERE incident = ?", (incident_id,))
    if boxes:
        connection.execute("INSERT INTO false_alarms VALUES (?, ?, ?)", (incident_id, stream, json.dumps(boxes)))
    connection.execute(
        "DELETE FROM false_alarms WHERE incident IN"
        " (SELECT incident FROM false_alarms WHERE stream = ? ORDER BY incident DESC LIMIT -1 OFFSET ?)",
        (stream, MOST_FALSE_ALARMS),
    )


def false_alarms(connection: sqlite3.Connection) -> dict[str, list[Box]]:
    """By stream."""
    found: dict[str, list[Box]] = {}
    for stream, boxes in connection.execute("SELECT stream, boxes FROM false_alarms"):
        found.setdefault(stream, []).extend(map(tuple, json.loads(boxes)))
    return found


def forget_false_alarms(stream: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM false_alarms WHERE stream = ?", (stream,))
