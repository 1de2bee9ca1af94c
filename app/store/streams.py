"""The `streams` and `given_sources` tables."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from app.domain.revisions import new_revision
from app.domain.sources import parse_source
from app.domain.streams import StreamSpec
from app.errors import InputError
from app.store import counts
from app.store.salvage import salvage
from app.store.times import now_ms


@dataclass(frozen=True)
class StoredStream:
    """`any_file` marks a source from the command line, which may lie outside the media folder.

    `unread` names the stored fields that are not valid in this release, and so are missing from `spec`.
    """

    spec: StreamSpec
    any_file: bool
    ended: bool = False
    revision: str = field(default_factory=new_revision)
    unread: tuple[str, ...] = ()


def load(connection: sqlite3.Connection) -> list[StoredStream]:
    rows = connection.execute("SELECT name, spec, any_file, ended, revision FROM streams ORDER BY rowid")
    return [_stored(*row) for row in rows]


def _stored(name: str, text: str, any_file: int, ended: int, revision: str) -> StoredStream:
    spec, unread = salvage(StreamSpec, text)
    with suppress(InputError):
        if spec and parse_source(spec.source):
            return StoredStream(spec, bool(any_file), bool(ended), revision, tuple(unread))
    bare = (spec or StreamSpec.model_construct(name=name, source="")).model_copy(update={"source": "unknown"})
    return StoredStream(bare, any_file=False, revision=revision, unread=tuple(sorted({*unread, "source"})))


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


def given_sources(connection: sqlite3.Connection) -> set[str]:
    """The digests of the sources that the command line gave at the last start."""
    return {digest for (digest,) in connection.execute("SELECT digest FROM given_sources")}


def save_given_sources(digests: Iterable[str], connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM given_sources")
    connection.executemany("INSERT INTO given_sources VALUES (?)", [(each,) for each in digests])
