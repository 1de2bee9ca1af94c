"""The `destinations` and `outbox` tables. A destination's outbox is the events after the last one that it took."""

import sqlite3

from app.domain.destinations import Destination
from app.store import events


def load(connection: sqlite3.Connection) -> list[Destination]:
    rows = connection.execute("SELECT spec FROM destinations ORDER BY rowid")
    return [Destination.model_validate_json(spec) for (spec,) in rows]


def add(destination: Destination, connection: sqlite3.Connection) -> None:
    """It is owed what happens from now on."""
    connection.execute("INSERT INTO destinations VALUES (?, ?)", (destination.name, destination.model_dump_json()))
    advance(destination.name, events.newest_id(connection), connection)


def replace(destination: Destination, connection: sqlite3.Connection) -> None:
    row = destination.model_dump_json(), destination.name
    connection.execute("UPDATE destinations SET spec = ? WHERE name = ?", row)


def delete(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM destinations WHERE name = ?", (name,))
    connection.execute("DELETE FROM outbox WHERE destination = ?", (name,))


def advance(name: str, event_id: int, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR REPLACE INTO outbox VALUES (?, ?)", (name, event_id))


def positions(connection: sqlite3.Connection) -> dict[str, int]:
    """The last event that each has taken. After the database is rebuilt, each is owed all that it holds."""
    return dict(
        connection.execute("SELECT name, coalesce(last_id, 0) FROM destinations LEFT JOIN outbox ON destination = name")
    )
