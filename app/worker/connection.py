"""One stream's thread: it opens the source, plays it, and tries again when that fails."""

import logging
import threading
import time
from collections.abc import Callable

from app.backoff import Backoff
from app.domain.sources import VideoFile
from app.domain.streams import State
from app.errors import InputError
from app.media.faults import CLOSED, LoginError, VideoError
from app.media.video import Video
from app.protocol.messages import Message, Notice, Report, Start, StateChanged
from app.worker.frame_loop import FrameLoop, Shared
from detector.modelfile import ModelError

logger = logging.getLogger(__name__)

FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 2.0
# Cameras lock an account after a few wrong passwords in quick succession.
LOGIN_RETRY_S = 30.0


class Connection:
    """Takes a plain spec and emits plain messages."""

    def __init__(self, start: Start, shared: Shared, send: Callable[[Message], None]) -> None:
        self.frame_loop: FrameLoop | None = None
        self._start = start
        self._shared = shared
        self._send = send
        self._stopped = threading.Event()
        self._state: StateChanged | None = None
        self._backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)
        self._tried_s = 0.0
        threading.Thread(target=self._run, name=f"stream {start.spec.name}", daemon=True).start()

    def stop(self) -> None:
        """Returns at once. The thread closes its source when its present read ends."""
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._tried_s = time.monotonic()
            try:
                self._play_once()
            except (InputError, ModelError) as error:
                self._fail(str(error), LOGIN_RETRY_S if isinstance(error, LoginError) else self._backoff.next_pause_s())
            except Exception as error:
                logger.exception("stream %s failed", self._start.spec.name)
                self.frame_loop = None
                self._fail(f"internal error ({type(error).__name__}): see the log", LONGEST_RETRY_S)
        self.frame_loop = None

    def _play_once(self) -> None:
        self.frame_loop = self.frame_loop or FrameLoop(self._start, self._shared, self._report, self._stopped)
        with Video(self._start.source) as video:
            self.frame_loop.play(video)
        if not video.is_recording:
            raise VideoError(CLOSED)
        if not self._start.spec.loop:
            self._finish(StateChanged(State.ENDED))

    def _fail(self, error: str, retry_s: float) -> None:
        if isinstance(self._start.source, VideoFile):
            self._finish(StateChanged(State.FAILED, error))
            return
        self._report(StateChanged(State.RECONNECTING, error))
        # From the start of the attempt, so that one that took seconds to time out is followed at once.
        self._stopped.wait(self._tried_s + retry_s - time.monotonic())

    def _finish(self, state: StateChanged) -> None:
        self._report(state)
        self.stop()

    def _report(self, notice: Notice) -> None:
        if isinstance(notice, StateChanged):
            if notice == self._state:
                return
            self._state = notice
            if notice.state is State.LIVE:
                self._backoff.reset()
        self._send(Report(self._start.run, notice))
