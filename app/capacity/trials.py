"""Plays ever more copies of a video through real worker processes, to find how many they keep up with."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from app import limits
from app.domain.streams import State, StreamSpec
from app.errors import InputError
from app.store.streams import StoredStream
from app.supervision.registry import Registry
from app.supervision.status import Stream

SETTLE_S, TRIAL_S = 1.5, 4.0
MOST_LOST = 0.05  # of any camera's frames
# The share of the cores that is aimed for, and the most that is allowed. The rest is for the API and a busier hour.
TARGET_LOAD, MOST_LOAD = 0.85, 0.9
_LOOK_S = 0.05


class Trial(NamedTuple):
    cameras: int
    load: float  # the share of the workers' time that was used
    worst_fps: float
    is_carried: bool


class Trials:
    """`on_trial` hears how many cameras are about to be tried."""

    def __init__(self, registry: Registry, models: list[str], on_trial: Callable[[int], None]) -> None:
        self._registry = registry
        self._models = models
        self._on_trial = on_trial
        self._workers = len(registry.supervisor.shared_processes)

    async def most_carried(self, video: Path) -> Trial:
        """The best trial that was carried, or the failure of a single camera."""
        best, failed = None, limits.STREAMS + 1
        trial = await self.run(video, self._workers)
        while True:
            best, failed = (trial, failed) if trial.is_carried else (best, trial.cameras)
            cameras = min(_estimate(trial), failed - 1)
            if best and cameras <= 1.1 * best.cameras:
                return best
            if not cameras:
                return trial
            trial = await self.run(video, cameras)

    async def run(self, video: Path, cameras: int) -> Trial:
        self._on_trial(cameras)
        try:
            streams = [await self._launch(video, number, cameras) for number in range(cameras)]
            while not all(map(_has_started, streams)):
                await asyncio.sleep(_LOOK_S)
            await asyncio.sleep(SETTLE_S)
            return await self._watch(streams)
        finally:
            for stream in list(self._registry):
                await self._registry.remove(stream.name)

    async def _launch(self, video: Path, number: int, cameras: int) -> Stream:
        """Spread over a frame's time, as real cameras are."""
        spec = StreamSpec(name=f"camera-{number}", source=str(video), loop=True, models=self._models)
        await asyncio.sleep(1 / spec.fps / cameras)
        return self._registry.launch(StoredStream(spec, any_file=True))

    async def _watch(self, streams: Sequence[Stream]) -> Trial:
        started_s, before = time.monotonic(), [(s.meter.processed, s.meter.dropped, s.meter.cpu_s) for s in streams]
        await asyncio.sleep(TRIAL_S)
        elapsed_s = time.monotonic() - started_s
        rates, cpu_s, is_carried = [], 0.0, True
        for stream, (processed, dropped, spent_s) in zip(streams, before, strict=True):
            searched, lost = stream.meter.processed - processed, stream.meter.dropped - dropped
            is_carried &= stream.current is not None and searched > 0 and lost <= MOST_LOST * (searched + lost)
            rates.append(searched / elapsed_s)
            cpu_s += stream.meter.cpu_s - spent_s
        load = cpu_s / elapsed_s / self._workers
        return Trial(len(streams), load, min(rates), is_carried and load <= MOST_LOAD)


def _has_started(stream: Stream) -> bool:
    if stream.state is State.FAILED:
        raise InputError(stream.error)
    return stream.state is not State.CONNECTING


def _estimate(trial: Trial) -> int:
    """An overloaded trial hides its true load, so the next is smaller by a fixed share."""
    if not trial.is_carried:
        return min(math.floor(0.8 * trial.cameras), trial.cameras - 1)
    return math.floor(trial.cameras * TARGET_LOAD / trial.load)
