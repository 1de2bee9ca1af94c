"""Opening the database, whatever the last power cut left of it."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from app.errors import StorageError
from app.store import counts, destinations, events, id_mark, last_good, schema, site, streams, tokens
from app.store.migrations import keep_faces_unrecorded
from app.store.times import now_ms
from detector.files import sync_folder

logger = logging.getLogger(__name__)

DATABASE = "mspw.db"
LAST_GOOD = "last-good.json"
SET_ASIDE = ".corrupt-"
OLDEST_SQLITE = (3, 35)


def open_database(folder: Path) -> sqlite3.Connection:
    """A sound database at the newest schema. What is damaged is renamed: first the database, then its copy."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed, found = (".".join(map(str, each)) for each in (OLDEST_SQLITE, sqlite3.sqlite_version_info))
        raise StorageError(f"mspw needs SQLite {needed} or newer, but this Python has {found}")
    for suspects in [DATABASE, f"{DATABASE}-wal"], [LAST_GOOD]:
        try:
            return _open(folder)
        except (sqlite3.Error, ValueError) as error:
            if not is_damage(error):
                raise
            _set_aside(folder, suspects)
    return _open(folder)


def is_damage(error: Exception) -> bool:
    """Whether the data is at fault, and not the disk or another process. A row that does not parse is a ValueError."""
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return isinstance(error, ValueError)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN")
        yield


def _open(folder: Path) -> sqlite3.Connection:
    (folder / DATABASE).touch(0o600)
    with ExitStack() as on_failure:
        connection = sqlite3.connect(folder / DATABASE, timeout=2, isolation_level=None, check_same_thread=False)
        on_failure.callback(connection.close)
        # Exclusive mode keeps a second service out, and needs no shared-memory file, which a full disk would refuse.
        for setting in "locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON":
            connection.execute(f"PRAGMA {setting}")
        if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise ValueError("the database fails its check")
        with transaction(connection):
            _prepare(connection, folder / LAST_GOOD)
        on_failure.pop_all()
    return connection


def _prepare(connection: sqlite3.Connection, copy: Path) -> None:
    if is_rebuilt := schema.version(connection) == 0 and copy.exists():
        last_good.restore(connection, copy)
        logger.warning("the database was rebuilt with the streams and tokens in %s", copy)
    found = schema.version(connection)
    schema.migrate(connection, len(schema.MIGRATIONS))
    if 0 < found < schema.FIRST_WITH_CLIPS:
        keep_faces_unrecorded(connection)
    if is_rebuilt and not (copy.parent / id_mark.NAME).exists():
        _start_as_another_box(connection, copy)
    # SQLite checks its pages' structure, not what the rows say.
    specs = [stored.spec for stored in streams.load(connection) if not stored.unread]
    tokens.load(connection)
    site.load(connection)
    destinations.load(connection)
    for spec in specs:  # the last good copy has no counters, and a migrated line may never have had one
        counted = {line: set(labels) for line, labels in counts.totals(spec.name, connection).items()}
        if counted != {line.key: set(line.labels) for line in spec.lines}:
            counts.follow_lines(spec.name, spec.lines, now_ms(), connection)


def _start_as_another_box(connection: sqlite3.Connection, copy: Path) -> None:
    """The box that made the copy may still run, and has given ids since. It gave fewer than one a millisecond."""
    events.skip_ids_to(max(now_ms(), copy.stat().st_mtime_ns // 10**6), connection)
    destinations.renew_identities(connection)
    tokens.adopt_first(connection)


def _set_aside(folder: Path, names: list[str]) -> None:
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%f")
    for path in (folder / name for name in names):
        if path.exists():
            kept = path.rename(folder / f"{path.name}{SET_ASIDE}{stamp}")
            logger.error("%s is corrupt, and was set aside as %s", path, kept.name)
    sync_folder(folder)
