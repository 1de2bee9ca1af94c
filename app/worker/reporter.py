"""What a stream's thread tells the API's process."""

import math
import time
from collections.abc import Callable

from app.protocol.messages import Checkpointed, Message, Notice, Raised, Report, Start, StateChanged
from app.worker.analysis import AnalysedPicture, Analysis

CHECKPOINT_EVERY_S = 1.0


class Reporter:
    """`checkpoint` is the last one that was sent, and so agrees with the events that were."""

    def __init__(self, start: Start, send: Callable[[Message], None]) -> None:
        self.checkpoint = start.checkpoint
        self._run = start.run
        self._send = send
        self._state: StateChanged | None = None
        self._checkpointed_s = -math.inf
        self._view: object = None

    def report(self, notice: Notice | None) -> None:
        """A state is sent only when it changes."""
        if notice is None or notice == self._state:
            return
        if isinstance(notice, StateChanged):
            self._state = notice
        elif isinstance(notice, Checkpointed | Raised):
            self.checkpoint, self._checkpointed_s = notice.checkpoint, time.monotonic()
        self._send(Report(self._run, notice))

    def keep_checkpoint_fresh(self, analysis: Analysis, latest: AnalysedPicture) -> None:
        """Call it before the result is sent, so that no later worker gives out a track id that has been seen."""
        view = latest.result.impaired, analysis.engine.tamper.knows_view
        is_urgent, self._view = view != self._view, view
        newest_id = max((each.track_id or 0 for each in latest.result.detections), default=0)
        is_old = time.monotonic() - self._checkpointed_s >= CHECKPOINT_EVERY_S
        if is_urgent or is_old or newest_id >= self.checkpoint.pipeline.next_track_id:
            self.report(Checkpointed(analysis.checkpoint(), is_urgent))
