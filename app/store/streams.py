"""The `streams` table."""

import sqlite3
from dataclasses import dataclass

from app.domain.streams import StreamSpec


@dataclass(frozen=True)
class StoredStream:
    """`any_file` marks a source from the command line, which may lie outside the media folder."""

    spec: StreamSpec
    any_file: bool
    ended: bool = False


def load(connection: sqlite3.Connection) -> list[StoredStream]:
    rows = connection.execute("SELECT spec, any_file, ended FROM streams ORDER BY rowid")
    return [StoredStream(StreamSpec.model_validate_json(spec), bool(free), bool(ended)) for spec, free, ended in rows]


def save(stream: StoredStream, connection: sqlite3.Connection) -> None:
    connection.execute(
        "INSERT INTO streams VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
        " SET spec = excluded.spec, any_file = excluded.any_file, ended = excluded.ended",
        (stream.spec.name, stream.spec.model_dump_json(), stream.any_file, stream.ended),
    )


def mark_ended(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE streams SET ended = 1 WHERE name = ?", (name,))


def delete(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM streams WHERE name = ?", (name,))
