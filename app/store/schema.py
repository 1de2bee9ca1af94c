"""The database's tables. Its version, `PRAGMA user_version`, is the number of migrations applied."""

import sqlite3
from collections.abc import Callable

from app.errors import StorageError
from app.store.migrations import give_shapes_ids, label_counters

# Append only: a released migration never changes. A new field in a stored spec needs a new version too, even with no
# steps, so that an older release refuses the folder and leaves it whole.
# Avoid WITHOUT ROWID: SQLite 3.40 can report such a table as corrupt when it is not.
MIGRATIONS: list[list[str | Callable[[sqlite3.Connection], None]]] = [
    [
        """CREATE TABLE streams (
            name TEXT PRIMARY KEY, spec TEXT NOT NULL, any_file INTEGER NOT NULL, ended INTEGER NOT NULL
        )""",
        """CREATE TABLE tokens (
            digest TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, created TEXT NOT NULL
        )""",
        "CREATE TABLE sessions (digest TEXT PRIMARY KEY, token_digest TEXT NOT NULL, expires REAL NOT NULL)",
    ],
    [
        "CREATE TABLE site (id INTEGER PRIMARY KEY, settings TEXT NOT NULL)",
        "CREATE TABLE destinations (name TEXT PRIMARY KEY, spec TEXT NOT NULL)",
        "CREATE TABLE outbox (destination TEXT PRIMARY KEY, last_id INTEGER NOT NULL)",
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, stream TEXT NOT NULL, type TEXT NOT NULL,
            details TEXT NOT NULL, snapshot_bytes INTEGER NOT NULL DEFAULT 0
        )""",
        "INSERT INTO sqlite_sequence VALUES ('events', 0)",
        "CREATE INDEX events_by_stream ON events (stream)",
        "CREATE INDEX events_by_type ON events (type)",
        "CREATE INDEX events_by_stream_and_type ON events (stream, type)",
        "CREATE INDEX events_with_snapshots ON events (id, time_ms, snapshot_bytes) WHERE snapshot_bytes > 0",
        "CREATE TABLE event_hours (hour INTEGER PRIMARY KEY, first_id INTEGER NOT NULL, last_id INTEGER NOT NULL)",
        """CREATE TABLE line_totals (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, since_ms INTEGER NOT NULL,
            PRIMARY KEY (stream, line)
        )""",
        """CREATE TABLE crossings (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, start_ms INTEGER,
            PRIMARY KEY (stream, start_ms, line)
        )""",
        """CREATE TABLE occupancy (
            stream TEXT, start_ms INTEGER, watched_s REAL NOT NULL, person_s REAL NOT NULL, peak INTEGER NOT NULL,
            PRIMARY KEY (stream, start_ms)
        )""",
        """CREATE TABLE watched (
            stream TEXT, start_ms INTEGER, end_ms INTEGER NOT NULL, PRIMARY KEY (stream, start_ms)
        )""",
    ],
    [
        "ALTER TABLE streams ADD COLUMN revision TEXT NOT NULL DEFAULT ''",
        "UPDATE streams SET revision = lower(hex(randomblob(8)))",
        """CREATE TABLE checkpoints (
            stream TEXT PRIMARY KEY REFERENCES streams (name) ON DELETE CASCADE, checkpoint TEXT NOT NULL
        )""",
        """CREATE TABLE counters (
            id INTEGER PRIMARY KEY, stream TEXT NOT NULL, line TEXT NOT NULL, name TEXT NOT NULL,
            dx REAL NOT NULL, dy REAL NOT NULL, inward INTEGER NOT NULL, outward INTEGER NOT NULL,
            since_ms INTEGER NOT NULL, retired_ms INTEGER
        )""",
        "CREATE INDEX counters_by_line ON counters (stream, line)",
        "ALTER TABLE crossings RENAME TO crossings_by_name",
        """CREATE TABLE crossings (
            counter INTEGER REFERENCES counters (id) ON DELETE CASCADE, start_ms INTEGER,
            inward INTEGER NOT NULL, outward INTEGER NOT NULL, PRIMARY KEY (counter, start_ms)
        )""",
        give_shapes_ids,
        "DROP TABLE crossings_by_name",
        "DROP TABLE line_totals",
        "CREATE TABLE given_sources (digest TEXT PRIMARY KEY)",
        "CREATE TABLE clock (id INTEGER PRIMARY KEY, trusted_ms INTEGER NOT NULL)",
    ],
    [
        """CREATE TABLE incidents (
            id INTEGER PRIMARY KEY AUTOINCREMENT, started_ms INTEGER NOT NULL, stream TEXT NOT NULL, shape TEXT,
            shape_id TEXT, state TEXT NOT NULL, keep INTEGER NOT NULL, ongoing INTEGER NOT NULL,
            details TEXT NOT NULL, file_bytes INTEGER NOT NULL
        )""",
        "CREATE INDEX incidents_by_state ON incidents (state, stream, started_ms, keep, ongoing, shape, shape_id)",
        "CREATE INDEX kept_incidents ON incidents (id) WHERE keep",
        "CREATE INDEX incidents_with_files ON incidents (id, file_bytes) WHERE file_bytes > 0",
        "CREATE TABLE false_alarms (incident INTEGER PRIMARY KEY, stream TEXT NOT NULL, boxes TEXT NOT NULL)",
        "CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, details TEXT NOT NULL)",
        "INSERT INTO sqlite_sequence VALUES ('incidents', 0), ('messages', 0)",
        "CREATE TABLE disarmings (details TEXT NOT NULL)",
        """CREATE TABLE audit (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, who TEXT NOT NULL, token_id TEXT,
            action TEXT NOT NULL, details TEXT NOT NULL
        )""",
        "ALTER TABLE events ADD COLUMN incident INTEGER",
        "ALTER TABLE events ADD COLUMN snapshot_of INTEGER",  # the event of the same frame that holds the picture
        "ALTER TABLE events ADD COLUMN evidence_of INTEGER",  # the incident with which the picture is pruned
        "CREATE INDEX events_by_incident ON events (incident) WHERE incident IS NOT NULL",
        """CREATE INDEX events_by_shape_name ON events (
            coalesce(json_extract(details, '$.zone'), json_extract(details, '$.line'))
        )""",
        """CREATE INDEX events_by_shape_id ON events (
            coalesce(json_extract(details, '$.zone_id'), json_extract(details, '$.line_id'))
        )""",
        "DROP INDEX events_with_snapshots",
        """CREATE INDEX events_with_snapshots ON events (evidence_of, id, time_ms, snapshot_bytes)
            WHERE snapshot_bytes > 0""",
        "ALTER TABLE outbox ADD COLUMN last_message_id INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE outbox ADD COLUMN delivered_ms INTEGER",
        "ALTER TABLE outbox ADD COLUMN gone TEXT",
    ],
    [
        """CREATE TABLE additions (
            stream TEXT PRIMARY KEY REFERENCES streams (name) ON DELETE CASCADE, time_ms INTEGER
        )""",
        "INSERT INTO additions SELECT name, NULL FROM streams",  # a guess could hide a gap
        "ALTER TABLE counters ADD COLUMN label TEXT NOT NULL DEFAULT 'person'",
        "ALTER TABLE counters ADD COLUMN drawn_ms INTEGER NOT NULL DEFAULT 0",
        label_counters,
        "ALTER TABLE occupancy ADD COLUMN helmet_s REAL NOT NULL DEFAULT 0",
        "ALTER TABLE occupancy ADD COLUMN no_helmet_s REAL NOT NULL DEFAULT 0",
        "ALTER TABLE occupancy ADD COLUMN vest_s REAL NOT NULL DEFAULT 0",
        "ALTER TABLE occupancy ADD COLUMN no_vest_s REAL NOT NULL DEFAULT 0",
        """CREATE TABLE hourly_occupancy (
            stream TEXT, start_ms INTEGER, watched_s REAL NOT NULL, person_s REAL NOT NULL, peak INTEGER NOT NULL,
            helmet_s REAL NOT NULL, no_helmet_s REAL NOT NULL, vest_s REAL NOT NULL, no_vest_s REAL NOT NULL,
            PRIMARY KEY (stream, start_ms)
        )""",
        """INSERT INTO hourly_occupancy
            SELECT stream, start_ms / 3600000 * 3600000, sum(watched_s), sum(person_s), max(peak), 0, 0, 0, 0
            FROM occupancy GROUP BY 1, 2""",
        """CREATE TABLE hourly_crossings (
            counter INTEGER REFERENCES counters (id) ON DELETE CASCADE, start_ms INTEGER,
            inward INTEGER NOT NULL, outward INTEGER NOT NULL, PRIMARY KEY (counter, start_ms)
        )""",
        """INSERT INTO hourly_crossings
            SELECT counter, start_ms / 3600000 * 3600000, sum(inward), sum(outward) FROM crossings GROUP BY 1, 2""",
        """CREATE TABLE expired_incidents (
            started_ms INTEGER NOT NULL, stream TEXT NOT NULL, shape TEXT, shape_id TEXT, type TEXT, state TEXT NOT NULL
        )""",
        "CREATE INDEX expired_incidents_by_start ON expired_incidents (started_ms)",
        "CREATE INDEX incidents_by_start ON incidents (started_ms)",
        # Events from before labels are of people.
        """CREATE INDEX events_by_label ON events (
            coalesce(json_extract(details, '$.label'), iif(json_extract(details, '$.track_id') NOTNULL, 'person', NULL))
        )""",
        "ALTER TABLE outbox ADD COLUMN reported_until TEXT",
    ],
]

FIRST_WITH_CLIPS = 4

# What people set up by hand. These small tables are copied after every change, and hold no BLOB.
CONFIGURATION_TABLES = ("streams", "tokens", "site", "destinations", "given_sources", "additions")


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, target: int) -> None:
    """Bring the schema up to `target`, inside the caller's transaction."""
    current = version(connection)
    if max(current, target) > len(MIGRATIONS):
        raise StorageError(f"the data folder was written by a newer mspw (schema {max(current, target)}): upgrade")
    for number in range(current, target):
        for step in MIGRATIONS[number]:
            if callable(step):
                step(connection)
            else:
                connection.execute(step)
        connection.execute(f"PRAGMA user_version = {number + 1}")
