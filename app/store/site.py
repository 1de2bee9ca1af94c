"""The `site` table, of one row."""

import sqlite3

from app.domain.site import SiteSettings


def load(connection: sqlite3.Connection) -> SiteSettings:
    row = connection.execute("SELECT settings FROM site").fetchone()
    return SiteSettings.model_validate_json(row[0]) if row else SiteSettings()


def save(settings: SiteSettings, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR REPLACE INTO site VALUES (1, ?)", (settings.model_dump_json(),))
