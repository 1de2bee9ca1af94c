"""The database's tables. Its version, `PRAGMA user_version`, is the number of migrations applied."""

import sqlite3

from app.errors import StorageError

# Append only: a released migration never changes.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE streams (
            name TEXT PRIMARY KEY, spec TEXT NOT NULL, any_file INTEGER NOT NULL, ended INTEGER NOT NULL
        )""",
        """CREATE TABLE tokens (
            digest TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, created TEXT NOT NULL
        )""",
        "CREATE TABLE sessions (digest TEXT PRIMARY KEY, token_digest TEXT NOT NULL, expires REAL NOT NULL)",
    ],
]

# What people set up by hand. These small tables are copied after every change, and hold no BLOB.
CONFIGURATION_TABLES = ("streams", "tokens")


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, target: int) -> None:
    """Bring the schema up to `target`, inside the caller's transaction."""
    current = version(connection)
    if max(current, target) > len(MIGRATIONS):
        raise StorageError(f"the data folder was written by a newer mspw (schema {max(current, target)}): upgrade")
    for number in range(current, target):
        for statement in MIGRATIONS[number]:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number + 1}")
