"""The `audit` table: who did what."""

import json
import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field, JsonValue

from app.store.times import from_ms, now_ms


class Actor(NamedTuple):
    name: str
    token_id: str | None = None


class AuditEntry(BaseModel):
    id: int
    time: datetime
    who: str = Field(description="The name of a token or a destination, or mspw itself")
    token_id: str | None
    action: str = Field(description="The request's method and path, such as PATCH /v1/streams/gate")
    details: dict[str, JsonValue] = Field(description="The fields that were sent, without secrets")


def add(actor: Actor, action: str, details: Mapping[str, object], connection: sqlite3.Connection) -> None:
    row = now_ms(), *actor, action, json.dumps(details)
    connection.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", row)


def page(who: str | None, before: int, limit: int, connection: sqlite3.Connection) -> list[AuditEntry]:
    """Newest first."""
    rows = connection.execute(
        "SELECT * FROM audit WHERE id < ?1 AND (?2 IS NULL OR ?2 IN (who, token_id)) ORDER BY id DESC LIMIT ?3",
        (before, who, limit),
    )
    return [
        AuditEntry(id=id_, time=from_ms(time_ms), who=name, token_id=token_id, action=action, details=json.loads(text))
        for id_, time_ms, name, token_id, action, text in rows
    ]


def delete(until_ms: int, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM audit WHERE time_ms < ?", (until_ms,))
