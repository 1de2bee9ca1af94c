"""Keeps the worker processes running, and decides which one holds each stream."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from app.backoff import Backoff
from app.domain.site import SiteSettings
from app.domain.streams import State
from app.errors import ConflictError
from app.protocol.messages import (
    AcceptView,
    Command,
    Configure,
    Edit,
    KeepBuffers,
    Notice,
    Question,
    Report,
    Start,
    StateChanged,
    Stop,
)
from app.supervision.clips import Clips
from app.supervision.crash_policy import CrashPolicy
from app.supervision.process import WorkerProcess
from app.supervision.status import Stream

logger = logging.getLogger(__name__)

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_SHARED_S = 2.0
LONGEST_PAUSE_ALONE_S = 60.0
STABLE_S = 60.0
ISOLATION_CHECK_S = 60.0


@dataclass(eq=False)
class Slot:
    """A place for a worker process, which outlasts the processes that fill it."""

    shared: bool
    streams: dict[int, Stream] = field(default_factory=dict)
    process: WorkerProcess = field(init=False)
    task: asyncio.Task[None] = field(init=False)


class Supervisor:
    def __init__(self, processes: int, models_dir: Path, on_notice: Callable[[Stream, Notice], None]) -> None:
        self.restarts = 0
        self.capacity_changed = asyncio.Event()
        self.clips = Clips(self._send_to_all)
        self._models_dir = models_dir
        self._on_notice = on_notice
        self._site = SiteSettings()
        self._runs = itertools.count()
        self._crash_policy = CrashPolicy()
        self._slots: list[Slot] = []
        self._tasks: set[asyncio.Task[None]] = {asyncio.create_task(self._end_isolations())}
        for _ in range(processes):
            self._open_slot(shared=True)

    @property
    def shared_processes(self) -> list[WorkerProcess]:
        """Those with the fewest streams first."""
        return [slot.process for slot in sorted(self._slots, key=_load) if slot.shared]

    def is_isolated(self, stream: Stream) -> bool:
        return any(stream in slot.streams.values() for slot in self._slots if not slot.shared)

    def configure(self, site: SiteSettings) -> None:
        self._site = site
        self._send_to_all(Configure(site))

    def start(self, stream: Stream) -> None:
        if self._crash_policy.isolates(stream.name):
            logger.warning("stream %s keeps failing its worker process, and now has one of its own", stream.name)
            slot = self._open_slot(shared=False)
        else:
            slot = min((slot for slot in self._slots if slot.shared), key=_load)
        run = next(self._runs)
        slot.streams[run] = stream
        self._start_run(slot.process, run, stream)

    def edit(self, stream: Stream) -> None:
        """Give the stream's worker, if it has one, the spec as it is now."""
        if place := self._find(stream):
            slot, run = place
            slot.process.send(Edit(run, stream.spec))

    def accept_view(self, stream: Stream) -> None:
        if place := self._find(stream):
            slot, run = place
            slot.process.send(AcceptView(run))

    def holds(self, stream: Stream) -> bool:
        return self._find(stream) is not None

    def stop(self, stream: Stream) -> None:
        """Takes effect at once here, whatever the stream's thread is stuck in."""
        self._crash_policy.forget(stream.name)
        self.clips.note_stop(stream)
        self._remove(stream)

    async def ask(self, stream: Stream, question_about: Callable[[int], Question]) -> object:
        """Put a question to the stream's worker. `question_about` is given the run."""
        if not (place := self._find(stream)):
            raise ConflictError(f"the stream is {stream.state}")
        slot, run = place
        return await slot.process.ask(question_about(run))

    async def process_where(self, is_fit: Callable[[WorkerProcess], bool] = lambda _: True) -> WorkerProcess:
        """Wait for a shared process that is ready and fit. Set `capacity_changed` when one may have become fit."""
        while True:
            for process in self.shared_processes:
                if process.ready and is_fit(process):
                    return process
            self.capacity_changed.clear()
            await self.capacity_changed.wait()

    async def close(self) -> None:
        self.clips.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _send_to_all(self, command: Command) -> None:
        for slot in self._slots:
            slot.process.send(command)

    def _start_run(self, process: WorkerProcess, run: int, stream: Stream) -> None:
        process.send(Start(run, stream.spec, stream.source, stream.checkpoint))
        self.clips.note_run(stream, process, run)

    def _find(self, stream: Stream) -> tuple[Slot, int] | None:
        places = ((slot, run) for slot in self._slots for run, held in slot.streams.items() if held is stream)
        return next(places, None)

    def _remove(self, stream: Stream) -> None:
        if place := self._find(stream):
            slot, run = place
            del slot.streams[run]
            slot.process.send(Stop(run))
            if not slot.shared:
                self._slots.remove(slot)
                slot.task.cancel()

    def _open_slot(self, *, shared: bool) -> Slot:
        slot = Slot(shared)
        slot.process = self._new_process(slot)
        slot.task = asyncio.create_task(self._keep_filled(slot))
        slot.task.add_done_callback(self._tasks.discard)
        self._tasks.add(slot.task)
        self._slots.append(slot)
        return slot

    def _new_process(self, slot: Slot) -> WorkerProcess:
        def on_ready() -> None:
            slot.process.send(Configure(self._site))
            slot.process.send(KeepBuffers(self.clips.are_on))
            for run, stream in slot.streams.items():
                self._start_run(slot.process, run, stream)
            self.capacity_changed.set()

        def on_report(report: Report) -> None:
            if stream := slot.streams.get(report.run):
                self._on_notice(stream, report.notice)

        return WorkerProcess(self._models_dir, on_ready, on_report)

    async def _keep_filled(self, slot: Slot) -> None:
        backoff = Backoff(FIRST_PAUSE_S, LONGEST_PAUSE_SHARED_S if slot.shared else LONGEST_PAUSE_ALONE_S)
        while True:
            started = time.monotonic()
            try:
                failure = await slot.process.run()
            except Exception as error:
                logger.exception("cannot run a worker process")
                failure = f"failed ({type(error).__name__})"
            self._after_death(slot, f"the worker process {failure}")
            if time.monotonic() - started > STABLE_S:
                backoff.reset()
            await asyncio.sleep(backoff.next_pause_s())

    def _after_death(self, slot: Slot, failure: str) -> None:
        self.restarts += 1
        logger.error("%s; starting another (restart %d)", failure, self.restarts)
        dead, slot.process = slot.process, self._new_process(slot)
        streams = list(slot.streams.values())
        suspect = None if dead.suspect is None else slot.streams.get(dead.suspect)
        # A kill from outside usually means that memory is short, which more processes would make worse.
        is_explained = dead.has_photo or dead.was_killed
        bystanders = [] if is_explained else [stream.name for stream in streams if stream is not suspect]
        self._crash_policy.add(suspect.name if suspect else None, bystanders)
        for stream in streams:
            self._on_notice(stream, StateChanged(State.RECONNECTING, failure))
            if slot.shared and self._crash_policy.isolates(stream.name):
                self._move(stream)

    def _move(self, stream: Stream) -> None:
        self._remove(stream)
        self.start(stream)

    async def _end_isolations(self) -> None:
        """A process costs memory, so an isolated stream gives its own up once its crashes are forgotten."""
        while True:
            await asyncio.sleep(ISOLATION_CHECK_S)
            for stream in [stream for slot in self._slots if not slot.shared for stream in slot.streams.values()]:
                if stream.spec.realtime and not self._crash_policy.count(stream.name):
                    self._on_notice(stream, StateChanged(State.CONNECTING))
                    self._move(stream)


def _load(slot: Slot) -> float:
    return sum(stream.spec.fps for stream in slot.streams.values())
