"""The steps of migrations that SQL alone cannot take. They work on rows and plain JSON, since models change."""

import json
import secrets
import sqlite3
from typing import Any

_BUCKET_MS = 300_000


def give_shapes_ids(connection: sqlite3.Connection) -> None:
    """To schema 3: each shape gets an id, and the counts that were kept by a line's name go to a counter."""
    for stream, text in connection.execute("SELECT name, spec FROM streams").fetchall():
        spec = json.loads(text)
        for shape in *spec.get("zones", []), *spec.get("lines", []):
            shape["id"] = secrets.token_hex(6)
        connection.execute("UPDATE streams SET spec = ? WHERE name = ?", (json.dumps(spec), stream))
        lines = {line["name"]: line for line in spec.get("lines", [])}
        totals = connection.execute(
            "SELECT line, inward, outward, since_ms FROM line_totals WHERE stream = ?", (stream,)
        ).fetchall()
        for name, *total in totals:
            _add_counter(stream, name, lines.get(name), total, connection)


def _add_counter(
    stream: str, name: str, line: dict[str, Any] | None, total: list[int], connection: sqlite3.Connection
) -> None:
    """A name that no line has any more is retired as of its last crossing."""
    of_line = "FROM crossings_by_name WHERE stream = ? AND line = ?"
    if line:
        (x1, y1), (x2, y2) = line["points"]
        row = line["id"], name, x2 - x1, y2 - y1, *total, None
    else:
        (last_ms,) = connection.execute(f"SELECT max(start_ms) {of_line}", (stream, name)).fetchone()
        row = secrets.token_hex(6), name, 0, 0, *total, (last_ms or 0) + _BUCKET_MS
    counter = connection.execute("INSERT INTO counters VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (stream, *row))
    connection.execute(
        f"INSERT INTO crossings SELECT ?, start_ms, inward, outward {of_line}", (counter.lastrowid, stream, name)
    )


def keep_faces_unrecorded(connection: sqlite3.Connection) -> None:
    """For a site from before clips, which show faces: if it blurs heads, its clips are off."""
    row = connection.execute("SELECT settings FROM site").fetchone()
    settings = json.loads(row[0]) if row else {}
    settings["clips"] = settings.get("blur_heads") is False
    connection.execute("INSERT OR REPLACE INTO site VALUES (1, ?)", (json.dumps(settings),))


def label_counters(connection: sqlite3.Connection) -> None:
    """To schema 5: what a line that is not for people has counted goes to its first label."""
    for stream, text in connection.execute("SELECT name, spec FROM streams").fetchall():
        for line in json.loads(text).get("lines", []):
            if "person" not in line.get("labels", ["person"]):
                row = line["labels"][0], stream, line["id"]
                connection.execute("UPDATE counters SET label = ? WHERE stream = ? AND line = ?", row)
