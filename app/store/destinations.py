"""The `destinations` and `outbox` tables. A destination's outbox is the events after the last one that it took."""

import sqlite3

from app.domain.destinations import Destination
from app.store import events
from app.store.salvage import Salvaged, salvage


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
