"""The door. Every request needs a token, and every change an admin's, unless this file says otherwise."""

import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import limits
from app.access import Access
from app.api.credentials import find_credential, is_from_our_origin
from app.api.problems import refusal
from app.store.tokens import Role

# Each is matched against the whole of "METHOD /path".
PUBLIC = re.compile(
    r"(GET|HEAD) /(|static/.*|healthz|docs|docs/static/.*|openapi\.json)|POST /v1/(session|vision/detection)"
)
FOR_READERS = re.compile(
    r"(GET|HEAD) (?!/v1/(tokens|destinations|audit|incidents/[^/]*/(?!picture\.jpg$))).*"
    r"|POST /v1/detect|DELETE /v1/session"
)
FOR_GUARDS = re.compile(r"(GET|HEAD|PATCH) /v1/incidents/.*|(POST|DELETE) /v1/disarm")
# These routes read their bodies with `read_chunks`, under limits of their own.
UPLOADS = re.compile(r"POST /v1/(detect|vision/detection|videos)")

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_TOO_LARGE = f"the body is larger than {limits.JSON_BYTES // limits.MIB} MiB"


class Guard:
    """ASGI middleware, so that a stranger is turned away before any of the body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = f"{scope.get('method', 'GET')} {scope['path']}"
        if not PUBLIC.fullmatch(route) and (refused := self._check(HTTPConnection(scope), route)):
            await refused(scope, receive, send)
        elif scope["type"] == "http":
            await self._app(scope, receive if UPLOADS.fullmatch(route) else _limited(receive), _with_headers(send))
        else:
            await self._app(scope, receive, send)

    def _check(self, connection: HTTPConnection, route: str) -> Response | None:
        credential = find_credential(connection, self._access)
        token = credential.token(self._access)
        if token is None:
            return refusal(401, "a valid token is needed: send Authorization: Bearer TOKEN")
        if credential.is_cookie and not is_from_our_origin(connection):
            return refusal(403, "the session cookie is honoured only from this service's own pages")
        if token.role is not Role.ADMIN and not FOR_READERS.fullmatch(route):
            if not FOR_GUARDS.fullmatch(route):
                return refusal(403, "this needs an admin token")
            if token.role is not Role.GUARD:
                return refusal(403, "this needs a guard or an admin token")
        connection.state.credential, connection.state.token = credential, token
        return None


def _limited(receive: Receive) -> Receive:
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limits.JSON_BYTES:
            raise HTTPException(413, _TOO_LARGE)  # the only kind that FastAPI's body reader lets through
        return message

    return receive_within_limit


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers
