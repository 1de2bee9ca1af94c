"""What clips add to one stream's CPU: `python -m benchmarks.clips`.

A 720p file plays at a camera's pace, while a clip of it is written. Each part is timed on its own thread's clock.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from app.domain.checkpoint import Checkpoint
from app.domain.site import SiteSettings
from app.domain.sources import parse_source
from app.domain.streams import StreamSpec
from app.media.decoding import Packet
from app.protocol.messages import Start
from app.worker.clip_buffer import ClipBuffer
from app.worker.clips import write_clip
from app.worker.connection import Connection
from app.worker.frame_loop import Shared
from app.worker.model_cache import ModelCache
from app.worker.scheduler import Scheduler
from benchmarks.harness import print_table
from benchmarks.scenes import plaza

SECONDS = 20


class TimedBuffer(ClipBuffer):
    cpu_s = 0.0

    def add(self, packet: Packet, media_s: float) -> None:
        started_s = time.thread_time()
        super().add(packet, media_s)
        self.cpu_s += time.thread_time() - started_s


def measure(rate: int, fps: int, shared: Shared, folder: Path) -> list[object]:
    def write() -> float:
        assert write_clip(folder / f"{rate}-{fps}.mp4", feed, buffer) is None
        return time.thread_time()

    spec, buffer = StreamSpec(name="plaza", source=str(plaza(rate)), fps=fps, loop=True), TimedBuffer(on=True)
    shared.models.ready(spec.models, spec.search_options())
    feed, started_s = buffer.subscribe(0), time.process_time()
    connection = Connection(Start(0, spec, parse_source(spec.source), Checkpoint()), shared, buffer, id)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        time.sleep(SECONDS)
        connection.stop()
        buffer.close()
    stream_s = time.process_time() - started_s - buffer.cpu_s - writing.result()
    return [rate, fps, f"{buffer.cpu_s / stream_s:.1%}", f"{(buffer.cpu_s + writing.result()) / stream_s:.1%}"]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        shared = Shared(Scheduler(id), ModelCache(Path(folder)), SiteSettings)
        rows = (measure(rate, fps, shared, Path(folder)) for rate, fps in [(10, 10), (25, 10), (25, 2)])
        print_table(["Camera fps", "Searched fps", "The buffer", "With a clip open"], rows)
