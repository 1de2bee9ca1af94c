"""The `destinations` and `outbox` tables.

A destination's outbox is what it wants of the events, or of the messages to people, after the last one that it took.
"""

import json
import sqlite3
from typing import NamedTuple

from app.domain.destinations import Destination
from app.store import events, messages
from app.store.salvage import Salvaged, salvage


class Progress(NamedTuple):
    """`last_id` is a message's if the destination is for people. `gone` is its answer, if it has asked for no more.

    `reported_until` is the Monday, as an ISO date, from which its next weekly report begins.
    """

    last_id: int = 0
    delivered_ms: int | None = None
    gone: str | None = None
    reported_until: str | None = None


def load(connection: sqlite3.Connection) -> list[Destination]:
    return [each.value for each in read(connection) if each.value]


def read(connection: sqlite3.Connection) -> list[Salvaged[Destination]]:
    rows = connection.execute("SELECT spec FROM destinations ORDER BY rowid")
    return [salvage(Destination, spec) for (spec,) in rows]


def renew_identities(connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE destinations SET spec = json_set(spec, '$.identity', lower(hex(randomblob(4))))")


def add(destination: Destination, connection: sqlite3.Connection) -> None:
    """It is owed what happens from now on. It replaces one of its name that cannot be read."""
    row = destination.name, destination.model_dump_json()
    connection.execute("INSERT OR REPLACE INTO destinations VALUES (?, ?)", row)
    save_progress(destination, _from_now_on(destination, connection), connection)


def replace(old: Destination, new: Destination, connection: sqlite3.Connection) -> None:
    """What is waiting stays, unless one takes events and the other messages. Another address is untested."""
    connection.execute("UPDATE destinations SET spec = ? WHERE name = ?", (new.model_dump_json(), new.name))
    kept = progress(old, connection) if old.is_for_people == new.is_for_people else _from_now_on(new, connection)
    delivered_ms, reported_until = kept.delivered_ms if new.url == old.url else None, kept.reported_until
    save_progress(
        new, Progress(kept.last_id, delivered_ms, None, reported_until if new.weekly_report else None), connection
    )


def delete(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM destinations WHERE name = ?", (name,))
    connection.execute("DELETE FROM outbox WHERE destination = ?", (name,))


def progress(destination: Destination, connection: sqlite3.Connection) -> Progress:
    """After the database is rebuilt, each is owed all that it holds."""
    row = connection.execute(
        f"SELECT {_position(destination)}, delivered_ms, gone, reported_until FROM outbox WHERE destination = ?",
        (destination.name,),
    ).fetchone()
    return Progress(*row or ())


def save_progress(destination: Destination, reached: Progress, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR IGNORE INTO outbox (destination, last_id) VALUES (?, 0)", (destination.name,))
    connection.execute(
        f"UPDATE outbox SET {_position(destination)} = ?, delivered_ms = ?, gone = ?, reported_until = ?"
        " WHERE destination = ?",
        (*reached, destination.name),
    )


def owed_events(destination: Destination, last_id: int) -> tuple[str, list[object]]:
    """`Destination.wants` for the events after an id, as an SQL test that is never null, and its values."""
    listed, shape = "IN (SELECT value FROM json_each(?))", (events.SHAPE_NAME, events.SHAPE_ID)
    filters = {
        f"stream {listed}": destination.streams,
        f"type {listed}": destination.types,
        f"({events.SHAPE_NAME} IS NULL OR EXISTS"
        f" (SELECT 1 FROM json_each(?) WHERE value IN ({', '.join(shape)})))": destination.zones,
    }
    given = {test: json.dumps(values) for test, values in filters.items() if values}
    wanted = f"iif(type = 'test', json_extract(details, '$.destination') IS ?, {' AND '.join(given) or 1})"
    return f"(id > ? AND {wanted})", [last_id, destination.name, *given.values()]


def count_owed_events(destination: Destination, last_id: int, connection: sqlite3.Connection) -> int:
    test, values = owed_events(destination, last_id)
    return int(connection.execute(f"SELECT count(*) FROM events WHERE {test}", values).fetchone()[0])


def first_owed_event(destination: Destination, last_id: int, connection: sqlite3.Connection) -> int | None:
    test, values = owed_events(destination, last_id)
    row = connection.execute(f"SELECT id FROM events WHERE {test} ORDER BY id LIMIT 1", values).fetchone()
    return int(row[0]) if row else None


def _position(destination: Destination) -> str:
    return "last_message_id" if destination.is_for_people else "last_id"


def _from_now_on(destination: Destination, connection: sqlite3.Connection) -> Progress:
    return Progress((messages if destination.is_for_people else events).newest_id(connection))
