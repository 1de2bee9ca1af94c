"""The `messages` table: what people are to be told, in order."""

import sqlite3
from collections.abc import Iterable

from app.domain.incidents import Message
from app.store.times import to_ms


def save(messages: Iterable[Message], connection: sqlite3.Connection) -> None:
    connection.executemany(
        "INSERT OR IGNORE INTO messages VALUES (?, ?, ?)",
        [(each.id, to_ms(each.time), each.model_dump_json(exclude_defaults=True)) for each in messages],
    )


def after(message_id: int, connection: sqlite3.Connection) -> list[Message]:
    rows = connection.execute("SELECT details FROM messages WHERE id > ? ORDER BY id", (message_id,))
    return [Message.model_validate_json(details) for (details,) in rows]


def newest_id(connection: sqlite3.Connection) -> int:
    """The highest id ever given, though its message may be gone, or was sent while nothing could be saved."""
    return int(
        connection.execute(
            "SELECT max(seq, (SELECT coalesce(max(last_message_id), 0) FROM outbox))"
            " FROM sqlite_sequence WHERE name = 'messages'"
        ).fetchone()[0]
    )


def delete(until_ms: int, last_id: int, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM messages WHERE time_ms < ? AND id <= ?", (until_ms, last_id))
