"""One worker process as the API's process sees it, from its start to its death."""

import asyncio
import itertools
import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from app.compiling import compile_progress
from app.errors import UnavailableError
from app.protocol.channel import pack, read_message
from app.protocol.messages import Answer, Ask, Command, DetectPhoto, Heartbeat, Message, Question, Report, Turn
from app.supervision.watchdog import Watchdog

logger = logging.getLogger(__name__)

START_LIMIT_S = 120.0
SILENCE_LIMIT_S = 4.0
TURN_LIMIT_S = 5.0
PHOTO_LIMIT_S = 60.0

_SILENT = "stopped responding"
_STUCK_ON_FRAME = f"spent over {TURN_LIMIT_S:g} s on one frame"
_STUCK_ON_PHOTO = f"spent over {PHOTO_LIMIT_S:g} s on one photo"


class WorkerProcess:
    def __init__(self, models_dir: Path, on_ready: Callable[[], None], on_report: Callable[[Report], None]) -> None:
        self.ready = False
        self.has_photo = False
        self.was_killed = False
        self.suspect: int | None = None
        self._models_dir = models_dir
        self._on_ready = on_ready
        self._on_report = on_report
        self._watchdog = Watchdog()
        self._tickets = itertools.count()
        self._pending: dict[int, asyncio.Future[object]] = {}
        self._writer: asyncio.StreamWriter | None = None

    async def run(self) -> str:
        """Start the process and serve it. Returns what went wrong; by then, or if cancelled, the process is gone."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                child = _spawn(theirs, self._models_dir)
            try:
                complaint = await self._serve(ours)
            finally:
                self._close()
                child.kill()
                status = await asyncio.to_thread(child.wait)
        self.was_killed = not complaint and status == -signal.SIGKILL
        return complaint or f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"

    def send(self, command: Command) -> None:
        if self.ready and self._writer:
            self._writer.write(pack(command))

    async def ask(self, question: Question) -> object:
        """The answer, or its exception raised. At most one photo may be asked about at a time."""
        if not self.ready:
            raise UnavailableError("the worker process is starting")
        ticket = next(self._tickets)
        answer = self._pending[ticket] = asyncio.get_running_loop().create_future()
        if isinstance(question, DetectPhoto):
            self.has_photo = True
            self._watchdog.arm(_STUCK_ON_PHOTO, PHOTO_LIMIT_S)
            answer.add_done_callback(self._photo_done)
        self.send(Ask(ticket, question))
        value = await asyncio.shield(answer)
        if isinstance(value, Exception):
            raise value
        return value

    def _photo_done(self, _: object) -> None:
        self._watchdog.disarm(_STUCK_ON_PHOTO)
        # After a death it stays set, to show that the photo may be the cause.
        self.has_photo = not self.ready

    async def _serve(self, connection: socket.socket) -> str | None:
        reader, self._writer = await asyncio.open_connection(sock=connection)
        self._watchdog.arm(_SILENT, START_LIMIT_S)
        tasks = [asyncio.create_task(self._listen(reader)), asyncio.create_task(self._watchdog.expiry())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                self._handle(await read_message(reader))
                await asyncio.sleep(0)  # reading from a full buffer never yields to the subscribers

    def _handle(self, message: Message) -> None:
        match message:
            case Report():
                self._on_report(message)
            case Answer():
                self._pending.pop(message.ticket).set_result(message.value)
            case Turn(run=None):
                self.suspect = None
                self._watchdog.disarm(_STUCK_ON_FRAME)
            case Turn():
                self.suspect = message.run
                self._watchdog.arm(_STUCK_ON_FRAME, TURN_LIMIT_S)
            case Heartbeat():
                self._on_heartbeat(message)

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.compiling:
            self._watchdog.restart_all()
            compile_progress.note(beat.compiled)
        if beat.ready:
            self._watchdog.arm(_SILENT, SILENCE_LIMIT_S)
        if beat.ready and not self.ready:
            self.ready = True
            logger.info("a worker process is ready")
            self._on_ready()

    def _close(self) -> None:
        self.ready = False
        if self._writer:
            self._writer.transport.abort()
        for answer in self._pending.values():
            answer.set_result(UnavailableError("the worker process failed during this request"))


def without_secrets() -> dict[str, str]:
    """The environment for a process that decodes video."""
    return {name: value for name, value in os.environ.items() if not name.startswith("MSPW_")}


def _spawn(connection: socket.socket, models_dir: Path) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C reaches only the API's process, and with none of our secrets."""
    environment = without_secrets()
    # glibc would give threads heaps of their own, each growing to hold a whole search's scratch memory.
    environment.setdefault("MALLOC_ARENA_MAX", "1")
    # numba caches beside the code, or else in the home folder. A locked-down service can write to neither.
    if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 (pathlib's raises for a user without a home)
        environment.setdefault("XDG_CACHE_HOME", str(models_dir.with_name("cache")))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "app.worker.main", str(connection.fileno()), models_dir],
        stdin=subprocess.DEVNULL,
        pass_fds=[connection.fileno()],
        env=environment,
        start_new_session=True,
    )
