"""`/v1/audit`, and the middleware that fills it, so that no route can be left out."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import limits
from app.api.context import TheService
from app.api.guard import UPLOADS
from app.domain.sources import MASK
from app.store import audit
from app.store.audit import Actor, AuditEntry
from app.store.database import Database
from app.store.events import LAST_ID

router = APIRouter(prefix="/v1/audit", tags=["access"])

_AUDITED = re.compile(r"(POST|PUT|PATCH|DELETE) (?!/v1/(detect|session)$).*|GET .*/evidence\.zip", re.DOTALL)
_SECRET = re.compile(r"source|url|password|header|token|secret|key")
_LONGEST = 100  # fields, items and characters


class AuditQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    who: str | None = Field(default=None, max_length=100, description="A name, or a token's id")
    before: int = Field(default=LAST_ID, ge=0, le=LAST_ID, description="An id")
    limit: int = Field(default=100, ge=1, le=limits.EVENTS_A_PAGE)


class AuditPage(BaseModel):
    entries: list[AuditEntry]


@router.get("")
async def read_audit(query: Annotated[AuditQuery, Query()], service: TheService) -> AuditPage:
    """Newest first. For the next page, pass the last id as `before`."""
    return AuditPage(entries=await service.database.run(partial(audit.page, query.who, query.before, query.limit)))


class Auditor:
    """ASGI middleware, behind the guard. It records each change that succeeds, and each export of evidence."""

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app = app
        self._database = database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, token = f"{scope.get('method')} {scope['path']}", scope.get("state", {}).get("token")
        if token is None or not _AUDITED.fullmatch(route):
            return await self._app(scope, receive, send)
        body = bytearray()

        async def receive_and_keep() -> Message:
            message = await receive()
            body.extend(message.get("body", b""))
            return message

        async def record_and_send(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 300:
                details = _details(dict(QueryParams(scope["query_string"])), body)
                self._database.submit(partial(audit.add, Actor(token.name, token.id), route, details))
            await send(message)

        return await self._app(scope, receive if UPLOADS.fullmatch(route) else receive_and_keep, record_and_send)


def _details(query: dict[str, object], body: bytearray) -> dict[str, object]:
    sent = query
    with suppress(ValueError, TypeError, RecursionError):
        sent = query | json.loads(body, parse_constant=str)
    return {
        str(_plain(name)): MASK if value and _SECRET.search(name) else _plain(value)
        for name, value in list(sent.items())[:_LONGEST]
    }


def _plain(value: object) -> object:
    """What is nested may hold a secret, so only its name is kept."""
    if isinstance(value, list):
        return [MASK if isinstance(each, list) else _plain(each) for each in value[:_LONGEST]]
    if isinstance(value, dict):
        return _plain(str(value.get("name", MASK)))
    return value[:_LONGEST].encode(errors="replace").decode() if isinstance(value, str) else value
