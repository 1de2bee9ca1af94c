"""The `tokens` and `sessions` tables. They hold digests, never a secret."""

import enum
import sqlite3
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

FIRST = "first"  # the id of the token in the token file


class Role(enum.StrEnum):
    ADMIN = "admin"
    GUARD = "guard"
    READ = "read"


class Token(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    role: Role
    created: datetime | None = None


class Session(NamedTuple):
    token_digest: str
    expires: float


def load(connection: sqlite3.Connection) -> dict[str, Token]:
    rows = connection.execute(
        "SELECT digest, id, name, role, created FROM tokens WHERE id != ? ORDER BY rowid", (FIRST,)
    )
    return {digest: Token(id=id_, name=name, role=role, created=created) for digest, id_, name, role, created in rows}


def save(digest: str, token: Token, connection: sqlite3.Connection) -> None:
    row = token.model_dump(mode="json") | {"digest": digest}
    connection.execute("INSERT INTO tokens VALUES (:digest, :id, :name, :role, :created)", row)


def copy_first(digest: str | None, token: Token, connection: sqlite3.Connection) -> None:
    """Keep a row for the token file, which counts only once it is restored into another data folder."""
    connection.execute("DELETE FROM tokens WHERE id = ? AND digest IS NOT ?", (FIRST, digest))
    if digest and not connection.execute("SELECT 1 FROM tokens WHERE digest = ?", (digest,)).fetchone():
        save(digest, token, connection)


def adopt_first(connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE tokens SET id = lower(hex(randomblob(6))) WHERE id = ?", (FIRST,))


def delete(digest: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM tokens WHERE digest = ?", (digest,))


def load_sessions(connection: sqlite3.Connection) -> dict[str, Session]:
    rows = connection.execute("SELECT digest, token_digest, expires FROM sessions ORDER BY rowid")
    return {digest: Session(token_digest, expires) for digest, token_digest, expires in rows}


def save_session(digest: str, session: Session, connection: sqlite3.Connection) -> None:
    connection.execute("INSERT INTO sessions VALUES (?, ?, ?)", (digest, *session))


def delete_session(digest: str, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM sessions WHERE digest = ?", (digest,))
