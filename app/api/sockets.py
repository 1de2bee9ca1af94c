"""Serving a WebSocket that only sends."""

import asyncio
from collections.abc import AsyncIterable
from contextlib import suppress

from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from app import limits
from app.api.credentials import Credential, credential_of
from app.errors import UnavailableError
from app.service import Service

RECHECK_S = 0.5
CLOSE_LIMIT_S = 1.0


async def serve_socket(socket: WebSocket, service: Service, texts: AsyncIterable[str]) -> None:
    """Accept, and send `texts` until they end, the client leaves, or its token is revoked."""
    if service.subscribers >= limits.SUBSCRIBERS:
        raise UnavailableError(f"the limit of {limits.SUBSCRIBERS} subscribers is reached")
    service.subscribers += 1
    try:
        with suppress(WebSocketDisconnect, TimeoutError):
            await socket.accept(credential_of(socket).subprotocol)
            if code := await _converse(socket, service, texts):
                await asyncio.wait_for(socket.close(code), CLOSE_LIMIT_S)
    finally:
        service.subscribers -= 1


async def _converse(socket: WebSocket, service: Service, texts: AsyncIterable[str]) -> int | None:
    """The code to close with, or None if the client has gone."""
    jobs = _send_all(socket, texts), _until_gone(socket), _until_revoked(credential_of(socket), service)
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        codes = [task.result() for task in tasks if task.done()]
        return None if None in codes else codes[0]
    finally:
        for task in tasks:
            task.cancel()


async def _send_all(socket: WebSocket, texts: AsyncIterable[str]) -> int | None:
    try:
        async for text in texts:
            await socket.send_text(text)
    except (WebSocketDisconnect, RuntimeError):  # uvicorn raises the latter once it has closed for a missed ping
        return None
    return status.WS_1000_NORMAL_CLOSURE


async def _until_gone(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def _until_revoked(credential: Credential, service: Service) -> int:
    while credential.token(service.access):
        await asyncio.sleep(RECHECK_S)
    return status.WS_1008_POLICY_VIOLATION
