"""The thread that moves a source's packets into its queue as they arrive, or as a recording would play."""

import threading
import time
from collections.abc import Iterator
from typing import Self

from app.media.decoding import Packet
from app.media.video import Video
from app.worker.pacing import Playhead, Throttle
from app.worker.packet_queue import PacketQueue


class PacketReader:
    """A context manager. Leaving it waits for the thread, after which the video may be closed, and raises its error."""

    def __init__(self, video: Video, throttle: Throttle, stopped: threading.Event) -> None:
        self.queue = PacketQueue(intra_only=video.decoder.intra_only)
        self.is_recording = video.is_recording
        self.cpu_s = 0.0
        self.frames = 0
        self._video = video
        self._throttle = throttle
        self._stopped = stopped
        self._left = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._left = True
        self._thread.join()
        error, self._error = self._error, None
        if error and not failure:
            raise error

    def _read(self) -> None:
        try:
            for packet, arrived_s in self._paced() if self.is_recording else self._as_they_come():
                if self._left or self._stopped.is_set():
                    return
                self.queue.put(packet, arrived_s, due=self._throttle.admits(arrived_s))
                self.frames += bool(packet.size)
                self.cpu_s = time.thread_time()
        except Exception as error:
            self._error = error
        finally:
            self.queue.close()

    def _as_they_come(self) -> Iterator[tuple[Packet, float]]:
        """A camera's own timestamps are ignored: they jump, and MJPEG has none."""
        return ((packet, time.monotonic()) for packet in self._video.packets() if packet.size)

    def _paced(self) -> Iterator[tuple[Packet, float]]:
        playhead = Playhead(time.monotonic(), self._video.step_s)
        for packet in self._video.packets():
            timestamp_s = None if packet.dts is None or not packet.time_base else float(packet.dts * packet.time_base)
            due_s = playhead.advance(timestamp_s)
            self._stopped.wait(due_s - time.monotonic())
            yield packet, due_s
