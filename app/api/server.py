"""The listening socket and the HTTP server."""

import asyncio
import socket

import uvicorn
from fastapi import FastAPI
from uvicorn._types import ASGISendEvent
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from app.errors import InputError

SHUTDOWN_LIMIT_S = 2
PING_S = 0.5
REQUEST_WAIT_S = 10.0
_UNSENT_BYTES = 16 * 1024


class ImpatientHttp(H11Protocol):
    """Closes a connection that brings no whole request line and headers. Uvicorn would keep it for ever."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_WAIT_S, self._close_if_idle)

    def _close_if_idle(self) -> None:
        """A WebSocket has taken the transport over under a protocol of its own."""
        if self.transport.get_protocol() is self and (self.cycle is None or self.cycle.response_complete):
            self.transport.close()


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
        http=ImpatientHttp,
        ws=PacedWebSocket,
        ws_ping_interval=PING_S,
        ws_max_size=4096,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=SHUTDOWN_LIMIT_S,
    )
    await uvicorn.Server(config).serve([listener])
