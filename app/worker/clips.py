"""A worker's clips. Each is written by a thread of its own, so that a slow disk holds up no stream."""

import errno
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, dropwhile
from pathlib import Path

import av

from app import limits
from app.errors import ConflictError
from app.media.drawing import encode_jpeg
from app.media.recording import OtherEncodingError, Recording, Sample, recorded_samples
from app.media.upright import Geometry
from app.protocol.clip_file import LONGEST_S, trim_torn_end
from app.protocol.messages import RecordClip
from app.worker.clip_buffer import ClipBuffer, Feed

LARGEST_BYTES = 512 * limits.MIB
AFTERLIFE_S = 10.0  # of a stopped stream's buffer, for the events of a file's last frames
SYNC_EVERY_S = 2.0
RESERVE_BYTES = 64 * limits.MIB  # or a twentieth of a small disk
DISK_FULL = "the disk is nearly full"
NO_VIDEO = "there was no video to record"


class Clips:
    def __init__(self) -> None:
        self._on = False
        self._buffers: dict[int, ClipBuffer] = {}
        self._stoppers: dict[Path, Callable[[], None]] = {}

    def keep_buffers(self, on: bool) -> None:
        self._on = on
        for buffer in list(self._buffers.values()):
            buffer.switch(on)

    def open_buffer(self, run: int) -> ClipBuffer:
        self._buffers[run] = ClipBuffer(on=self._on)
        return self._buffers[run]

    def close_buffer(self, run: int) -> None:
        self._buffers[run].close()
        threading.Timer(AFTERLIFE_S, self._buffers.pop, [run]).start()

    def start(self, request: RecordClip) -> Callable[[], str | None]:
        """Takes the buffered packets at once. Returns the work of writing them, and those that follow."""
        buffer = self._buffers.get(request.run) or ClipBuffer(on=False)
        feed = buffer.subscribe(request.ago_s)
        self._stoppers[request.path] = partial(buffer.unsubscribe, feed)

        def write() -> str | None:
            try:
                return write_clip(request.path, feed, buffer)
            finally:
                self._stoppers.pop(request.path)()

        return write

    def stop(self, path: Path) -> None:
        if stop := self._stoppers.get(path):
            stop()

    def still(self, run: int) -> bytes:
        buffer = self._buffers.get(run)
        if not buffer or not (picture := buffer.still):
            raise ConflictError("the stream has no picture")
        return encode_jpeg(picture.frame.rgb)


def write_clip(path: Path, feed: Feed, buffer: ClipBuffer) -> str | None:
    """Returns what cut the clip short, if anything did."""
    samples = dropwhile(lambda sample: not sample.is_keyframe, feed)
    held: list[Sample] = []
    for sample in samples:  # a camera's size is known only once a picture has been decoded
        held.append(sample)
        if buffer.geometry or sample.time_s - held[0].time_s > LONGEST_S:
            break
    if not held or not (geometry := buffer.geometry):
        return None if path.exists() else NO_VIDEO
    try:
        _record(path, chain(held, samples), held[0], geometry)
    except OtherEncodingError:
        return "the camera changed its codec"
    except (OSError, av.FFmpegError) as error:
        return DISK_FULL if error.errno == errno.ENOSPC else f"the clip cannot be written: {error.strerror}"
    return None


def _record(path: Path, samples: Iterator[Sample], first: Sample, geometry: Geometry) -> None:
    """An earlier part stays in place until its copy is on the disk."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    _check_room(path)
    trim_torn_end(path)
    draft = path.with_suffix(".draft.mp4")
    try:
        with closing(Recording(draft, first.encoding, geometry)) as recording:
            for sample in recorded_samples(path, first.encoding):
                recording.write(sample)
            recording.splice()
            recording.sync()
            draft.replace(path)
            _append(samples, recording, path)
    finally:
        draft.unlink(missing_ok=True)
        trim_torn_end(path)


def _append(samples: Iterator[Sample], recording: Recording, path: Path) -> None:
    synced_s = time.monotonic()
    for sample in samples:
        if recording.duration_with(sample) > LONGEST_S or recording.size > LARGEST_BYTES:
            return
        recording.write(sample)
        if sample.is_keyframe:
            _check_room(path)
        if time.monotonic() - synced_s >= SYNC_EVERY_S:
            recording.sync()
            synced_s = time.monotonic()


def _check_room(path: Path) -> None:
    """The database needs the disk's last megabytes more."""
    disk = shutil.disk_usage(path.parent)
    if disk.free < min(RESERVE_BYTES, disk.total // 20):
        raise OSError(errno.ENOSPC, DISK_FULL)
