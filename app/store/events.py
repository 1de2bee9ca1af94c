"""The `events` table. Every query walks an index in order of id, so a page costs the same however many are stored."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from app.domain.events import Event, EventDetails, EventType
from app.store.times import from_ms, to_ms

HOUR_MS = 3_600_000
LAST_ID = 2**63 - 1
# As the indexes spell them.
SHAPE_NAME = "coalesce(json_extract(details, '$.zone'), json_extract(details, '$.line'))"
SHAPE_ID = "coalesce(json_extract(details, '$.zone_id'), json_extract(details, '$.line_id'))"
_LABEL = "coalesce(json_extract(details, '$.label'), iif(json_extract(details, '$.track_id') NOTNULL, 'person', NULL))"
_KEPT = "SELECT id FROM incidents WHERE keep"
NOT_KEPT = f"coalesce(incident, 0) NOT IN ({_KEPT})"
_NOT_KEPT_EVIDENCE = f"coalesce(evidence_of, 0) NOT IN ({_KEPT})"
_EXPIRED_SNAPSHOTS = f"events WHERE snapshot_bytes > 0 AND time_ms < ? AND {_NOT_KEPT_EVIDENCE}"
_SNAPSHOT_BYTES = "coalesce((SELECT snapshot_bytes FROM events AS owner WHERE id = events.snapshot_of), snapshot_bytes)"


@dataclass(frozen=True)
class Selection:
    """The ids are exclusive; of the times, `since_ms` is included and `until_ms` is not."""

    stream: str | None = None
    type: EventType | None = None
    after: int = 0
    before: int = LAST_ID
    since_ms: int | None = None
    until_ms: int | None = None
    newest_first: bool = False
    limit: int = 100
    zone: str | None = None  # the name or id of a zone or a line
    incident: int | None = None
    label: str | None = None

    def holds(self, event: Event) -> bool:
        """For an event that is not stored yet."""
        return (
            self.after < event.id < self.before
            and self.stream in (None, event.stream)
            and self.type in (None, event.type)
            and self.zone in (None, event.zone, event.zone_id, event.line, event.line_id)
            and self.incident is None
            and self.label in (None, event.label)
            and (self.since_ms is None or self.since_ms <= to_ms(event.time))
            and (self.until_ms is None or to_ms(event.time) < self.until_ms)
        )


def add(stream: str, time_ms: int, event: EventDetails, connection: sqlite3.Connection) -> int:
    details = event.model_dump_json(exclude={"type"}, exclude_none=True)
    (event_id,) = connection.execute(
        "INSERT INTO events (time_ms, stream, type, details) VALUES (?, ?, ?, ?) RETURNING id",
        (time_ms, stream, event.type, details),
    ).fetchone()
    _index_by_hour([(event_id, time_ms)], connection)
    return int(event_id)


def redate(after: int, times_ms: range, shift_ms: int, connection: sqlite3.Connection) -> None:
    """Shift the events after an id whose times are in that range."""
    moved = connection.execute(
        "UPDATE events SET time_ms = time_ms + ? WHERE id > ? AND time_ms >= ? AND time_ms < ? RETURNING id, time_ms",
        (shift_ms, after, times_ms.start, times_ms.stop),
    )
    _index_by_hour(moved.fetchall(), connection)


def _index_by_hour(ids_and_times_ms: Sequence[tuple[int, int]], connection: sqlite3.Connection) -> None:
    connection.executemany(
        "INSERT INTO event_hours VALUES (:hour, :id, :id)"
        " ON CONFLICT (hour) DO UPDATE SET first_id = min(first_id, :id), last_id = max(last_id, :id)",
        [{"hour": time_ms // HOUR_MS, "id": event_id} for event_id, time_ms in ids_and_times_ms],
    )


def page(
    selection: Selection, connection: sqlite3.Connection, also: tuple[str, Sequence[object]] = ("1", ())
) -> list[Event]:
    """`also` is a further SQL test, with its values."""
    after, before = _id_range(selection, connection)
    tests = {
        "id > ?": after,
        "id < ?": before,
        "stream = ?": selection.stream,
        "type = ?": selection.type,
        f"{_shape_column(selection.zone, connection)} = ?": selection.zone,
        "incident = ?": selection.incident,
        f"{_LABEL} = ?": selection.label,
        "time_ms >= ?": selection.since_ms,
        "time_ms < ?": selection.until_ms,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    rows = connection.execute(
        f"SELECT id, time_ms, stream, type, details, {_SNAPSHOT_BYTES} FROM events"
        f" WHERE {' AND '.join([*given, also[0]])} ORDER BY id {'DESC' if selection.newest_first else 'ASC'} LIMIT ?",
        (*given.values(), *also[1], selection.limit),
    )
    return [_event(*row) for row in rows]


def _shape_column(name_or_id: str | None, connection: sqlite3.Connection) -> str:
    """Asking for either at once would have SQLite sort all that match."""
    probe = f"SELECT 1 FROM events WHERE {SHAPE_ID} = ? LIMIT 1"
    return SHAPE_ID if name_or_id and connection.execute(probe, (name_or_id,)).fetchone() else SHAPE_NAME


def _id_range(selection: Selection, connection: sqlite3.Connection) -> tuple[int, int]:
    """Narrowed to the selection's hours. The clock can be set back, so each hour keeps its own range of ids."""
    if selection.since_ms is None and selection.until_ms is None:
        return selection.after, selection.before
    since = -LAST_ID if selection.since_ms is None else selection.since_ms
    until = LAST_ID if selection.until_ms is None else selection.until_ms
    first, last = connection.execute(
        "SELECT min(first_id), max(last_id) FROM event_hours WHERE hour BETWEEN ? AND ?",
        (since // HOUR_MS, (until - 1) // HOUR_MS),
    ).fetchone()
    return (max(selection.after, first - 1), min(selection.before, last + 1)) if first else (0, 0)


def _event(event_id: int, time_ms: int, stream: str, kind: EventType, details: str, snapshot_bytes: int) -> Event:
    snapshot = f"/v1/events/{event_id}/snapshot.jpg" if snapshot_bytes else None
    return Event(id=event_id, time=from_ms(time_ms), stream=stream, type=kind, snapshot=snapshot, **json.loads(details))


def newest_id(connection: sqlite3.Connection) -> int:
    """The highest id ever given, though its event may be gone."""
    return int(connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()[0])


def skip_ids_to(event_id: int, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'events'", (event_id,))


def span(connection: sqlite3.Connection) -> range:
    """The ids from the oldest stored event to the newest."""
    first, last = connection.execute("SELECT (SELECT min(id) FROM events), (SELECT max(id) FROM events)").fetchone()
    return range(first, last + 1) if first else range(0)


def count(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM events").fetchone()[0])


def count_loose(until_ms: int, test: str, values: Sequence[object], connection: sqlite3.Connection) -> tuple[int, int]:
    """Of those that pass an SQL test, and that no kept incident needs: how many are before that time, and in all."""
    expired, loose = connection.execute(
        f"SELECT total(time_ms < ?), count(*) FROM events WHERE {NOT_KEPT} AND {_NOT_KEPT_EVIDENCE} AND {test}",
        (until_ms, *values),
    ).fetchone()
    return int(expired), loose


def set_snapshot_bytes(event_ids: Sequence[int], size: int, connection: sqlite3.Connection) -> None:
    connection.executemany("UPDATE events SET snapshot_bytes = ? WHERE id = ?", [(size, each) for each in event_ids])


def share_snapshot(event_ids: range, size: int, connection: sqlite3.Connection) -> None:
    """The picture of one frame is held by its last event, which retention reaches last."""
    set_snapshot_bytes(event_ids[-1:], size, connection)
    connection.execute("UPDATE events SET snapshot_of = ?2 WHERE id >= ?1 AND id < ?2", (event_ids[0], event_ids[-1]))


def snapshot_owners(event_ids: Sequence[int], connection: sqlite3.Connection) -> dict[int, int]:
    """For each of the events that has a picture, the event that holds it."""
    rows = connection.execute(
        "SELECT id, coalesce(snapshot_of, id) FROM events"
        f" WHERE id IN (SELECT value FROM json_each(?)) AND {_SNAPSHOT_BYTES} > 0",
        (json.dumps(event_ids),),
    )
    return dict(rows)


def snapshot_bytes(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT total(snapshot_bytes) FROM events WHERE snapshot_bytes > 0").fetchone()[0])


def plain_snapshots(connection: sqlite3.Connection) -> tuple[int, int | None]:
    """The size of those that are no incident's evidence, and the time of the oldest."""
    size, since_ms = connection.execute(
        "SELECT total(snapshot_bytes), min(time_ms) FROM events WHERE snapshot_bytes > 0 AND evidence_of IS NULL"
    ).fetchone()
    return int(size), since_ms


def oldest_time_ms(connection: sqlite3.Connection) -> int | None:
    """Apart from the events of kept incidents."""
    row = connection.execute(f"SELECT time_ms FROM events WHERE {NOT_KEPT} ORDER BY id LIMIT 1").fetchone()
    return int(row[0]) if row else None


def oldest_snapshots(evidence_of: int | None, limit: int, connection: sqlite3.Connection) -> list[tuple[int, int]]:
    """The id and the size of each that is evidence of that incident, or of none."""
    return connection.execute(
        "SELECT id, snapshot_bytes FROM events WHERE snapshot_bytes > 0 AND evidence_of IS ? ORDER BY id LIMIT ?",
        (evidence_of, limit),
    ).fetchall()


def expired_snapshots(until_ms: int, limit: int, connection: sqlite3.Connection) -> list[int]:
    """Apart from the evidence of kept incidents."""
    rows = connection.execute(f"SELECT id FROM {_EXPIRED_SNAPSHOTS} LIMIT ?", (until_ms, limit))
    return [event_id for (event_id,) in rows]


def expired_snapshot_bytes(until_ms: int, connection: sqlite3.Connection) -> int:
    return int(connection.execute(f"SELECT total(snapshot_bytes) FROM {_EXPIRED_SNAPSHOTS}", (until_ms,)).fetchone()[0])


def delete(event_ids: Sequence[int], connection: sqlite3.Connection) -> None:
    connection.executemany("DELETE FROM events WHERE id = ?", [(each,) for each in event_ids])
    connection.execute("DELETE FROM event_hours WHERE last_id < (SELECT min(id) FROM events)")
