"""The thread that moves a source's packets into its queue as they arrive, or as a recording would play."""

import threading
import time
from collections.abc import Iterator
from typing import Self

from app.media.decoding import Packet
from app.media.video import Video, decoding_time_s
from app.worker.clip_buffer import ClipBuffer
from app.worker.pacing import Playhead, Playout, Throttle, Timing
from app.worker.packet_queue import PacketQueue


class PacketReader:
    """A context manager. Leaving it waits for the thread, after which the video may be closed, and raises its error."""

    def __init__(self, video: Video, throttle: Throttle, buffer: ClipBuffer, stopped: threading.Event) -> None:
        self.queue = PacketQueue(intra_only=video.decoder.intra_only)
        self.is_recording = video.is_recording
        self.may_hang = video.is_local
        self.cpu_s = 0.0
        self.frames = 0
        self._video = video
        self._throttle = throttle
        self._buffer = buffer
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
            for packet, timing in self._paced() if self.is_recording else self._as_they_come():
                if self._left or self._stopped.is_set():
                    return
                self._buffer.add(packet, timing.media_s)
                self.queue.put(packet, timing, due=self._throttle.admits(timing.media_s))
                self.frames += bool(packet.size)
                self.cpu_s = time.thread_time()
        except Exception as error:
            self._error = error
        finally:
            self.queue.close()

    def _as_they_come(self) -> Iterator[tuple[Packet, Timing]]:
        playout = Playout()
        for packet in self._video.packets():
            if packet.size:
                yield (
                    packet,
                    playout.place(decoding_time_s(packet) if self._video.has_clock else None, time.monotonic()),
                )

    def _paced(self) -> Iterator[tuple[Packet, Timing]]:
        playhead = Playhead(time.monotonic(), self._video.step_s)
        for packet in self._video.packets():
            due_s = playhead.advance(decoding_time_s(packet))
            self._stopped.wait(due_s - time.monotonic())
            yield packet, Timing(due_s, due_s)
