"""Has the workers record clips, and carries each on when its worker is replaced."""

import asyncio
import glob
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

from app.errors import ConflictError, UnavailableError
from app.protocol.messages import Command, KeepBuffers, RecordClip, StopClip, TakeStill
from app.supervision.conversions import Conversions
from app.supervision.process import WorkerProcess
from app.supervision.status import Stream

logger = logging.getLogger(__name__)

RETRY_S = 0.25


class _Run(NamedTuple):
    process: WorkerProcess
    number: int
    is_over: bool = False


@dataclass
class _Clip:
    stream: Stream
    is_wanted: bool = True
    task: asyncio.Task[str | None] = field(init=False)


def clip_files(path: Path) -> list[Path]:
    """The clip at `path`, with its converted copy and what a kill left unfinished."""
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}.*mp4"))


class Clips:
    """A clip is known by its path."""

    def __init__(self, send_to_all: Callable[[Command], None]) -> None:
        self.are_on = False
        self._send_to_all = send_to_all
        self._runs: WeakKeyDictionary[Stream, _Run] = WeakKeyDictionary()
        self._open: dict[Path, _Clip] = {}
        self._conversions = Conversions()

    def keep_buffers(self, on: bool) -> None:
        """Switching them off ends the open clips."""
        self.are_on = on
        self._send_to_all(KeepBuffers(on))

    def start(self, stream: Stream, path: Path, *, ago_s: float = 0.0) -> asyncio.Task[str | None]:
        """Record from 10 s before the moment `ago_s` ago. The task gives what cut the clip short, if anything did."""
        if path not in self._open:
            clip = self._open[path] = _Clip(stream)
            clip.task = asyncio.create_task(self._record(clip, path, time.monotonic() - ago_s))
        return self._open[path].task

    async def stop(self, path: Path) -> str | None:
        """Returns once the file is final."""
        if not (clip := self._open.get(path)):
            return None
        await asyncio.sleep(0)  # so that a clip which has only just been started is asked for first
        clip.is_wanted = False
        self._send_to_all(StopClip(path.absolute()))
        return await asyncio.shield(clip.task)

    def is_open(self, path: Path) -> bool:
        return path in self._open

    async def playable(self, path: Path) -> Path:
        """The clip if browsers can play it, and otherwise a converted copy."""
        return await self._conversions.playable(path, is_growing=self.is_open(path))

    async def still(self, stream: Stream) -> bytes:
        """A full-size JPEG of the frame that has just raised events, or else of the latest. Nothing is blurred."""
        if not (run := self._runs.get(stream)):
            raise ConflictError("the stream has no picture")
        return cast(bytes, await run.process.ask(TakeStill(run.number)))

    def note_run(self, stream: Stream, process: WorkerProcess, number: int) -> None:
        self._runs[stream] = _Run(process, number)

    def note_stop(self, stream: Stream) -> None:
        if run := self._runs.get(stream):
            self._runs[stream] = run._replace(is_over=True)

    def close(self) -> None:
        for clip in self._open.values():
            clip.task.cancel()

    async def _record(self, clip: _Clip, path: Path, moment_s: float) -> str | None:
        try:
            if problem := await self._follow(clip, path.absolute(), moment_s):
                logger.warning("a clip of stream %s is missing or cut short: %s", clip.stream.name, problem)
            return problem
        finally:
            del self._open[path]

    async def _follow(self, clip: _Clip, path: Path, moment_s: float) -> str | None:
        while clip.is_wanted and self.are_on and (run := self._runs.get(clip.stream)):
            try:
                return cast(
                    str | None, await run.process.ask(RecordClip(run.number, path, time.monotonic() - moment_s))
                )
            except UnavailableError as error:
                if run.process.ready:
                    return str(error)
                if self._runs[clip.stream].is_over:
                    break
            await asyncio.sleep(RETRY_S)
        return None if await asyncio.to_thread(path.exists) else "there was no video to record"
