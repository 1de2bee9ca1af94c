"""Who may use the service: tokens, and the browser sessions opened with them."""

import asyncio
import hashlib
import secrets
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from app import limits
from app.errors import ConflictError, NotFoundError, StorageError
from app.store import tokens as table
from app.store.database import Database
from app.store.tokens import Role, Session, Token
from detector.files import PRIVATE, sync_folder, whole_file

SESSION_S = 30 * 24 * 3600
RECENT_S = 300
_FROM_FILE = Token(id=table.FIRST, name="made at first start", role=Role.ADMIN)
_FROM_ENVIRONMENT = Token(id="environment", name="MSPW_TOKEN", role=Role.ADMIN)


class RecentRefusals:
    """Counts the refusals of the last five minutes, up to a thousand."""

    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=1000)

    def add(self) -> None:
        self._times_s.append(time.monotonic())

    @property
    def count(self) -> int:
        since_s = time.monotonic() - RECENT_S
        return sum(time_s > since_s for time_s in self._times_s)


class Access:
    """Checks are made in memory, by digest, so they take no disk and their timing reveals no secret."""

    def __init__(self, database: Database, token_file: Path) -> None:
        self._database = database
        self._token_file = token_file
        self._tokens: dict[str, Token] = {}
        self._sessions: dict[str, Session] = {}
        self._changing = asyncio.Lock()

    async def load(self, configured: str | None) -> str | None:
        """`configured` stands in for the token file. Returns a new admin token if there was none, to be shown once."""
        self._tokens = await self._database.run(table.load)
        self._sessions = await self._database.run(table.load_sessions)
        if configured:
            self._tokens[_digest(configured)] = _FROM_ENVIRONMENT
        elif self._token_file.exists() and (stored := self._token_file.read_text("utf-8-sig", "replace").strip()):
            self._tokens[_digest(stored)] = _FROM_FILE
        secret = None if self._admins() else self._make_first()
        first = next((digest for digest, token in self._tokens.items() if token is _FROM_FILE), None)
        with suppress(StorageError):
            dated = _FROM_FILE.model_copy(update={"created": datetime.now(UTC)})
            await self._database.configure(partial(table.copy_first, first, dated))
        return secret

    def _make_first(self) -> str:
        secret = _new_secret()
        with whole_file(self._token_file, PRIVATE) as file:
            file.write(f"{secret}\n".encode())
        self._tokens[_digest(secret)] = _FROM_FILE
        return secret

    def tokens(self) -> list[Token]:
        return list(self._tokens.values())

    def by_token(self, secret: str) -> Token | None:
        return self._tokens.get(_digest(secret))

    def by_session(self, cookie: str) -> Token | None:
        session = self._sessions.get(_digest(cookie))
        return self._tokens.get(session.token_digest) if session and time.time() < session.expires else None

    async def create(self, name: str, role: Role) -> tuple[Token, str]:
        async with self._changing:
            if len(self._tokens) >= limits.TOKENS:
                raise ConflictError(f"the limit of {limits.TOKENS} tokens is reached")
            token, secret = (
                Token(id=secrets.token_hex(6), name=name, role=role, created=datetime.now(UTC)),
                _new_secret(),
            )
            await self._database.configure(partial(table.save, _digest(secret), token))
            self._tokens[_digest(secret)] = token
            return token, secret

    async def revoke(self, token_id: str) -> None:
        """The token's sessions and WebSockets end with it."""
        async with self._changing:
            digest = next((digest for digest, token in self._tokens.items() if token.id == token_id), None)
            if digest is None:
                raise NotFoundError("no token has that id")
            await self._erase(digest, self._tokens[digest])
            del self._tokens[digest]

    async def sign_in(self, secret: str) -> str:
        """A session cookie for a valid token."""
        if len(self._sessions) >= limits.SESSIONS:
            await self._end_session(self._session_to_evict(_digest(secret)))
        cookie, session = _new_secret(), Session(_digest(secret), time.time() + SESSION_S)
        self._sessions[_digest(cookie)] = session
        with suppress(StorageError):  # people must be able to sign in and learn that the disk is full
            await self._database.run(partial(table.save_session, _digest(cookie), session))
        return cookie

    async def sign_out(self, cookie: str) -> None:
        await self._end_session(_digest(cookie))

    def _admins(self) -> list[Token]:
        return [token for token in self._tokens.values() if token.role is Role.ADMIN]

    async def _erase(self, digest: str, token: Token) -> None:
        if token is _FROM_ENVIRONMENT:
            raise ConflictError("this token is set by MSPW_TOKEN: change that and restart")
        if self._admins() == [token]:
            raise ConflictError("this is the only admin token: create another first")
        await self._database.configure(partial(table.delete, digest))
        if token is _FROM_FILE:
            self._token_file.unlink(missing_ok=True)
            sync_folder(self._token_file.parent)

    def _session_to_evict(self, token_digest: str) -> str:
        """The token's own oldest if it has one, so that one user cannot sign the others out."""
        own = (digest for digest, session in self._sessions.items() if session.token_digest == token_digest)
        return next(own, next(iter(self._sessions)))

    async def _end_session(self, digest: str) -> None:
        if self._sessions.pop(digest, None):
            with suppress(StorageError):
                await self._database.run(partial(table.delete_session, digest))


def _new_secret() -> str:
    return secrets.token_hex(24)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
