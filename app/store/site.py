"""The `site` and `clock` tables, of one row each."""

import sqlite3

from app.domain.site import SiteSettings
from app.store.salvage import Salvaged, salvage


def load(connection: sqlite3.Connection) -> SiteSettings:
    return read(connection).value or SiteSettings()


def read(connection: sqlite3.Connection) -> Salvaged[SiteSettings]:
    row = connection.execute("SELECT settings FROM site").fetchone()
    return salvage(SiteSettings, row[0] if row else "{}")


def save(settings: SiteSettings, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR REPLACE INTO site VALUES (1, ?)", (settings.model_dump_json(),))


def trusted_ms(connection: sqlite3.Connection) -> int | None:
    """The last time that the clock was believed, or else that of the newest event."""
    (time_ms,) = connection.execute(
        "SELECT coalesce((SELECT trusted_ms FROM clock), (SELECT time_ms FROM events ORDER BY id DESC LIMIT 1))"
    ).fetchone()
    return None if time_ms is None else int(time_ms)


def save_trusted_ms(time_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR REPLACE INTO clock VALUES (1, ?)", (time_ms,))
