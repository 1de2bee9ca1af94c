"""A stream as the API's process knows it: its spec, its state and its latest result."""

import logging
import time
from typing import Literal

from pydantic import BaseModel

from app.domain.checkpoint import Checkpoint
from app.domain.results import FrameResult
from app.domain.sources import REFUSED_LOGIN, Source
from app.domain.streams import State
from app.errors import ConflictError
from app.protocol.messages import ResultReady, StateChanged
from app.store.streams import StoredStream
from app.supervision.broadcast import Broadcast
from app.supervision.meter import Meter

logger = logging.getLogger(__name__)

# A silent camera takes a few seconds to time out. Its last result stops counting sooner.
STALE_S = 2.5


class StatusMessage(BaseModel):
    type: Literal["status"] = "status"
    stream: str
    state: State
    error: str | None


class DetectionsMessage(FrameResult):
    type: Literal["detections"] = "detections"


class Stream:
    """`checkpoint` is the latest, from which its next worker would carry on."""

    def __init__(self, stored: StoredStream, source: Source, checkpoint: Checkpoint) -> None:
        self.spec = stored.spec
        self.revision = stored.revision
        self.source = source
        self.checkpoint = checkpoint
        self.state = State.ENDED if stored.ended else State.CONNECTING
        self.error: str | None = None
        self.meter = Meter()
        self.broadcast = Broadcast()
        self._latest: FrameResult | None = None
        self._stale_at_s = 0.0

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def current(self) -> FrameResult | None:
        """What the camera sees now, or None if that is unknown."""
        return self._latest if time.monotonic() < self._stale_at_s else None

    @property
    def watching(self) -> bool:
        result = self.current
        return result is not None and not result.impaired

    @property
    def awaits_save(self) -> bool:
        """Whether saving it, even unchanged, tries its source again."""
        return self.state is State.FAILED or self.error == REFUSED_LOGIN

    @property
    def overloaded(self) -> bool:
        return self.state is State.LIVE and self.meter.overloaded

    @property
    def measured_fps(self) -> float:
        return self.meter.fps if self.current else 0.0

    @property
    def latency_s(self) -> float | None:
        return self.meter.latency_s if self.current else None

    def require_current(self) -> FrameResult:
        if result := self.current:
            return result
        reason = self.error or ("no recent frame" if self.state is State.LIVE else None)
        raise ConflictError(f"unknown: the stream is {self.state}" + (f" ({reason})" if reason else ""))

    def status_json(self) -> str:
        return StatusMessage(stream=self.name, state=self.state, error=self.error).model_dump_json()

    def change_state(self, change: StateChanged) -> None:
        if change.state is not self.state:
            self.meter.reconnects += change.state is State.RECONNECTING
            self.meter.restart_window()
        self.state, self.error, self._latest = change.state, change.error, None
        level = logging.WARNING if self.error else logging.INFO
        logger.log(level, "stream %s: %s%s", self.name, self.state, f" ({self.error})" if self.error else "")
        self.broadcast.publish(self.status_json())

    def add_result(self, ready: ResultReady) -> None:
        self.meter.add(ready)
        self._latest = ready.result
        self._stale_at_s = time.monotonic() - ready.age_s + ready.interval_s + STALE_S
        if self.broadcast:
            self.broadcast.publish(DetectionsMessage(**dict(ready.result)).to_json(), perishable=True)
