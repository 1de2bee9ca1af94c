"""Plays one stream's videos, one connection or one pass of a file at a time, through its pipeline."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from app.domain.results import PERSON
from app.domain.site import SiteSettings
from app.domain.streams import State
from app.errors import InputError
from app.media.decoding import UNDECODABLE, Decoder
from app.media.faults import SILENT, VideoError
from app.media.picture import Picture
from app.media.searching import SearchedPicture, Searcher, check_min_height
from app.media.video import Video
from app.protocol.messages import Notice, ResultReady, Start, StateChanged
from app.rules.engine import Watch
from app.worker.model_cache import ModelCache
from app.worker.pacing import Throttle
from app.worker.packet_queue import PacketQueue
from app.worker.packet_reader import PacketReader
from app.worker.scheduler import Scheduler
from tracking.pipeline import Mode, Pipeline

# Decoding gives up its turn after this long, and a frame this old is no longer worth searching.
DECODING_TURN_S = 0.05
TOO_OLD_S = 0.7
# Some cameras send a key frame only every ten seconds or more, so the connection is kept well past the warning.
BLIND_WARNING_S = 5.0
BLIND_LIMIT_S = 30.0
NO_KEYFRAME = "video arrives, but no picture can be decoded yet: it is damaged, or has had no key frame"


class Shared(NamedTuple):
    """What the streams of one process have in common."""

    scheduler: Scheduler
    models: ModelCache
    site: Callable[[], SiteSettings]


class FrameLoop:
    def __init__(
        self, start: Start, shared: Shared, report: Callable[[Notice], None], stopped: threading.Event
    ) -> None:
        options = start.spec.search_options()
        pipeline = Pipeline(shared.models.ready(start.spec.models, options), options, Mode.VIDEO)
        if PERSON not in pipeline.labels and (start.spec.lines or any(not zone.ignore for zone in start.spec.zones)):
            raise InputError(f"its zones and lines count people, but none of its models reports the label {PERSON}")
        self.latest: SearchedPicture | None = None
        self._start = start
        self._scheduler = shared.scheduler
        self._report = report
        self._stopped = stopped
        self._searcher = Searcher(start.spec.name, pipeline)
        self._watch = Watch(start.spec, shared.site, pipeline.focus)
        self._throttle = Throttle(start.spec.fps)
        # Frame numbers and media time run on through loops and reconnections.
        self._first_index = 0
        self._first_time_s = 0.0
        # Since the last result.
        self._due = 0
        self._idle_s = 0.0
        self._cpu_mark_s = time.thread_time()

    def play(self, video: Video) -> None:
        """Returns when the video ends or the stream is stopped."""
        if video.is_recording and not self._start.spec.realtime:
            self._play_every_frame(video)
            return
        with PacketReader(video, self._throttle, self._stopped) as reader:
            try:
                self._play_newest_frames(reader, video.decoder)
            finally:
                self._first_index += reader.frames
        if video.is_recording and not self.latest:
            video.decoder.require_pictures()

    def _play_every_frame(self, video: Video) -> None:
        pictures = video.pictures()
        next_index, next_time_s = self._first_index, self._first_time_s
        while not self._stopped.is_set():
            with self._scheduler.take(self._start.run):
                if (picture := next(pictures, None)) is None:
                    break
                picture.time_s += self._first_time_s
                self._search(picture, time.monotonic())
            next_index, next_time_s = picture.index + 1, picture.time_s + video.step_s
        self._first_index, self._first_time_s = next_index, next_time_s

    def _play_newest_frames(self, reader: PacketReader, decoder: Decoder) -> None:
        blind_since, reader_cpu_s = None, 0.0
        while self._wait(reader):
            with self._scheduler.take(self._start.run):
                self._due += reader.queue.claim_due()
                picture, caught_up = _decode(reader.queue, decoder)
                if picture and self._is_worth_searching(picture, caught_up):
                    self._cpu_mark_s -= reader.cpu_s - reader_cpu_s
                    reader_cpu_s = reader.cpu_s
                    self._search(picture, picture.time_s)
            if self._due or not caught_up:
                reader.queue.want_next()
            blind_since = None if picture else self._note_blindness(blind_since or time.monotonic())

    def _is_worth_searching(self, picture: Picture, caught_up: bool) -> bool:
        """The newest frame is worth waiting a turn for, unless frames are being lost already."""
        return self._due >= (1 if caught_up else 2) and time.monotonic() - picture.time_s < TOO_OLD_S

    def _wait(self, reader: PacketReader) -> bool:
        started = time.monotonic()
        has_work = reader.queue.wait(lambda: self._report(StateChanged(State.RECONNECTING, SILENT)))
        self._idle_s += time.monotonic() - started
        return has_work and not self._stopped.is_set()

    def _note_blindness(self, since: float) -> float:
        self._due = min(self._due, 1)  # frames that cannot be decoded are not lost to overload
        if time.monotonic() - since > BLIND_LIMIT_S:
            raise VideoError(UNDECODABLE)
        if time.monotonic() - since > BLIND_WARNING_S:
            self._report(StateChanged(State.RECONNECTING, NO_KEYFRAME))
        return since

    def _search(self, picture: Picture, arrived_s: float) -> None:
        check_min_height(self._start.spec.search_options().min_height, picture.frame)
        picture.index += self._first_index
        arrived = datetime.now(UTC) - timedelta(seconds=time.monotonic() - arrived_s)
        searched = self._searcher.search_in_full(picture)
        result = searched.result
        result.time = arrived
        self._report(StateChanged(State.LIVE))
        if raised := self._watch.observe(searched):
            self._report(raised)
        picture.frame.shed_features()
        self.latest = searched
        cpu_s, age_s = time.thread_time() - self._cpu_mark_s, time.monotonic() - arrived_s
        self._report(ResultReady(result, age_s, max(self._due - 1, 0), cpu_s, self._idle_s))
        self._due, self._idle_s, self._cpu_mark_s = 0, 0.0, self._cpu_mark_s + cpu_s


def _decode(queue: PacketQueue, decoder: Decoder) -> tuple[Picture | None, bool]:
    """The last picture of one turn's decoding, timed by its arrival, and whether that emptied the queue."""
    newest, deadline = None, time.monotonic() + DECODING_TURN_S
    while arrival := queue.pop():
        if arrival.skipped:
            decoder.skip(arrival.skipped)
        for newest in decoder.decode(arrival.packet):
            newest.time_s = arrival.at_s
        if newest and time.monotonic() > deadline:
            break
    return newest, queue.is_empty
