"""Length-prefixed pickles on the private socket pair between the API's process and a worker process."""

import asyncio
import pickle
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from app.protocol.messages import Command, Message

_LENGTH = struct.Struct("!I")


def pack(item: Command | Message) -> bytes:
    body = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body


async def read_message(reader: asyncio.StreamReader) -> Message:
    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
    return cast(Message, pickle.loads(await reader.readexactly(length)))


class WorkerEnd:
    """The worker process's end. Any thread may send."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()

    def send(self, message: Message) -> None:
        packed = pack(message)
        with self._sending, suppress(ConnectionError):  # `commands` is about to end the process
            self._connection.sendall(packed)

    def commands(self) -> Iterator[Command]:
        """Ends when the API's process does."""
        with self._connection.makefile("rb") as file, suppress(ConnectionError):
            while header := file.read(_LENGTH.size):
                yield pickle.loads(file.read(*_LENGTH.unpack(header)))
