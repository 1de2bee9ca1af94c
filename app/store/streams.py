"""The `streams` table."""

import sqlite3
from dataclasses import dataclass, field

from app.domain.revisions import new_revision
from app.domain.streams import StreamSpec
from app.store import counts
from app.store.times import now_ms


@dataclass(frozen=True)
class StoredStream:
    """`any_file` marks a source from the command line, which may lie outside the media folder."""

    spec: StreamSpec
    any_file: bool
    ended: bool = False
    revision: str = field(default_factory=new_revision)


def load(connection: sqlite3.Connection) -> list[StoredStream]:
    rows = connection.execute("SELECT spec, any_file, ended, revision FROM streams ORDER BY rowid")
    return [
        StoredStream(StreamSpec.model_validate_json(spec), bool(any_file), bool(ended), revision)
        for spec, any_file, ended, revision in rows
    ]


def save(stream: StoredStream, connection: sqlite3.Connection) -> None:
    connection.execute(
        "INSERT INTO streams VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
        " SET spec = excluded.spec, any_file = excluded.any_file, ended = excluded.ended, revision = excluded.revision",
        (stream.spec.name, stream.spec.model_dump_json(), stream.any_file, stream.ended, stream.revision),
    )
    counts.follow_lines(stream.spec.name, stream.spec.lines, now_ms(), connection)


def mark_ended(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE streams SET ended = 1 WHERE name = ?", (name,))


def delete(name: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM streams WHERE name = ?", (name,))
