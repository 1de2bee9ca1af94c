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
from app.protocol.messages import Message, Start, StateChanged
from app.worker.clip_buffer import ClipBuffer
from app.worker.frame_loop import FrameLoop, Shared
from app.worker.reporter import Reporter
from detector.modelfile import ModelError

logger = logging.getLogger(__name__)

FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 2.0
# A camera that is starting may refuse a good login once. But five wrong ones in half an hour lock the address out, and
# a try may send two readings of the password.
FIRST_LOGIN_RETRY_S = 30.0
LOGIN_RETRY_S = 3600.0


class Connection:
    """Takes a plain spec and a checkpoint, and emits plain messages. Set `spec` to edit the running stream."""

    def __init__(self, start: Start, shared: Shared, buffer: ClipBuffer, send: Callable[[Message], None]) -> None:
        self.spec = start.spec
        self.frame_loop: FrameLoop | None = None
        self._start = start
        self._shared = shared
        self._buffer = buffer
        self._reporter = Reporter(start, send)
        self._stopped = threading.Event()
        self._backoff = Backoff(FIRST_RETRY_S, LONGEST_RETRY_S)
        self._tried_s = 0.0
        self._was_refused = False
        threading.Thread(target=self._run, name=f"stream {start.spec.name}", daemon=True).start()

    def accept_view(self) -> None:
        if frame_loop := self.frame_loop:
            frame_loop.view_accepted.set()

    def stop(self) -> None:
        """Returns at once. The thread closes its source when its present read ends."""
        self._stopped.set()

    def _run(self) -> None:
        frame_loop = self._new_frame_loop()
        while not self._stopped.is_set():
            self._tried_s, before = time.monotonic(), frame_loop.searched
            try:
                self._play_once(frame_loop)
            except (InputError, ModelError) as error:
                if frame_loop.searched > before:
                    self._backoff.reset()
                retry_s = self._login_pause_s() if isinstance(error, LoginError) else self._backoff.next_pause_s()
                self._fail(frame_loop, str(error), retry_s)
            except Exception as error:
                logger.exception("stream %s failed", self.spec.name)
                frame_loop = self._new_frame_loop()
                self._fail(frame_loop, f"internal error ({type(error).__name__}): see the log", LONGEST_RETRY_S)
        self.frame_loop = None

    def _login_pause_s(self) -> float:
        was_refused, self._was_refused = self._was_refused, True
        return LOGIN_RETRY_S if was_refused else FIRST_LOGIN_RETRY_S

    def _new_frame_loop(self) -> FrameLoop:
        """It carries on from the last checkpoint."""
        self.frame_loop = FrameLoop(
            self._start.run, lambda: self.spec, self._shared, self._reporter, self._buffer, self._stopped
        )
        return self.frame_loop

    def _play_once(self, frame_loop: FrameLoop) -> None:
        frame_loop.follow_edits()
        with Video(self._start.source) as video:
            self._was_refused = False
            frame_loop.play(video)
        if not video.is_recording:
            raise VideoError(CLOSED)
        if not self.spec.loop:
            self._finish(frame_loop, StateChanged(State.ENDED))

    def _fail(self, frame_loop: FrameLoop, error: str, retry_s: float) -> None:
        if isinstance(self._start.source, VideoFile):
            self._finish(frame_loop, StateChanged(State.FAILED, error))
            return
        frame_loop.fail(error)
        # From the start of the attempt, so that one that took seconds to time out is followed at once.
        self._stopped.wait(self._tried_s + retry_s - time.monotonic())

    def _finish(self, frame_loop: FrameLoop, state: StateChanged) -> None:
        frame_loop.send_checkpoint()
        self._reporter.report(state)
        self.stop()
