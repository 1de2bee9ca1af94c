"""The last good copy of the configuration, from which a lost database is rebuilt."""

import sqlite3
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.store import schema
from detector.files import PRIVATE, whole_file

Row = list[int | float | str | None]


class _Copy(BaseModel):
    format: Literal[1] = 1
    schema_version: int
    tables: dict[str, list[Row]]


def save(connection: sqlite3.Connection, path: Path) -> None:
    tables = {
        name: [list(row) for row in connection.execute(f"SELECT * FROM {name} ORDER BY rowid")]
        for name in schema.CONFIGURATION_TABLES
    }
    with whole_file(path, PRIVATE) as file:
        file.write(_Copy(schema_version=schema.version(connection), tables=tables).model_dump_json(indent=1).encode())


def restore(connection: sqlite3.Connection, path: Path) -> None:
    """Fill an empty database, at the copy's schema version. Raises ValueError if the copy is damaged."""
    copy = _Copy.model_validate_json(path.read_bytes())
    schema.migrate(connection, copy.schema_version)
    for name in schema.CONFIGURATION_TABLES:
        for row in copy.tables.get(name, []):
            connection.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)
