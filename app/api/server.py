"""The listening socket and the HTTP server."""

import asyncio
import socket

import uvicorn
from fastapi import FastAPI
from uvicorn._types import ASGISendEvent
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from app.errors import InputError

SHUTDOWN_LIMIT_S = 2
PING_S = 0.5
_UNSENT_BYTES = 16 * 1024


class PacedWebSocket(WebSocketsSansIOProtocol):
    """Holds messages back while a ping is overdue, which shows that the client has not read that far.

    TCP alone would let minutes of results gather in a slow client's buffers, where they cannot be dropped.
    """

    async def send(self, message: ASGISendEvent) -> None:
        while self.last_ping_rtt and self.pending_ping_payload and self.loop.time() - self.ping_sent_at > PING_S:
            await asyncio.sleep(PING_S / 10)
        await super().send(message)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_ = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from None
    # Connections inherit both. Left alone, the kernel would queue minutes of results for a slow subscriber.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve_http(api: FastAPI, listener: socket.socket) -> None:
    """Returns after SIGTERM or SIGINT, which uvicorn then raises again."""
    config = uvicorn.Config(
        api,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws=PacedWebSocket,
        ws_ping_interval=PING_S,
        ws_max_size=4096,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=SHUTDOWN_LIMIT_S,
    )
    await uvicorn.Server(config).serve([listener])
