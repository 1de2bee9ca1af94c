"""Plays one stream's videos, one connection or one pass of a file at a time, through its analysis."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from app.domain.events import Cutoff
from app.domain.site import SiteSettings
from app.domain.streams import State, StreamSpec
from app.media.decoding import UNDECODABLE, Decoder
from app.media.faults import SILENT, VideoError
from app.media.picture import Picture
from app.media.video import Video, decoding_time_s
from app.protocol.messages import Checkpointed, ResultReady, StateChanged
from app.worker.analysis import AnalysedPicture, Analysis
from app.worker.clip_buffer import ClipBuffer
from app.worker.model_cache import ModelCache
from app.worker.pacing import Playhead, Throttle
from app.worker.packet_queue import PacketQueue
from app.worker.packet_reader import PacketReader
from app.worker.reporter import Reporter
from app.worker.scheduler import Scheduler

# Decoding gives up its turn after this long, and a frame this old is no longer worth searching.
DECODING_TURN_S = 0.05
TOO_OLD_S = 0.7
BLIND_WARNING_S = 5.0
BLIND_LIMIT_S = 30.0
# Some cameras send a key frame only every minute or so.
KEYFRAME_NOTICE_S = 1.0
KEYFRAME_LIMIT_S = 150.0
HELD_FRAMES = 4
AWAITING_KEYFRAME = "waiting for the camera's next key frame; set it to send one every second or two"
NO_KEYFRAME_AT_ALL = f"video arrives, but has had no key frame for {KEYFRAME_LIMIT_S:g} s"
NO_KEYFRAME = "video arrives, but no picture can be decoded yet: it is damaged, or has had no key frame"
# Visits end once a camera has failed for this long, or when a worker takes over from a checkpoint this old.
VISITS_WAIT_S = 10.0
OLDEST_VISITS = timedelta(minutes=10)


class Shared(NamedTuple):
    """What the streams of one process have in common."""

    scheduler: Scheduler
    models: ModelCache
    site: Callable[[], SiteSettings]


class FrameLoop:
    """`spec` gives the stream's spec as last edited. Frames are analysed under it from the next one on."""

    def __init__(
        self,
        run: int,
        spec: Callable[[], StreamSpec],
        shared: Shared,
        reporter: Reporter,
        buffer: ClipBuffer,
        stopped: threading.Event,
    ) -> None:
        self.latest: AnalysedPicture | None = None
        self.searched = 0
        self.view_accepted = threading.Event()
        self._run = run
        self._spec = spec
        self._shared = shared
        self._reporter = reporter
        self._buffer = buffer
        self._stopped = stopped
        self._analysis = Analysis(spec(), shared.site, reporter.checkpoint)
        self._applied: StreamSpec | None = None
        self._throttle = Throttle(lambda: spec().fps)
        self._failing_since_s: float | None = None
        self._waits_in_vain = 0  # connections that ended before their first key frame, since the last result
        # Frame numbers and media time run on through loops and reconnections.
        self._first_index = 0
        self._first_time_s = 0.0
        # Since the last result.
        self._due = 0
        self._idle_s = 0.0
        self._cpu_mark_s = time.thread_time()

    def follow_edits(self) -> None:
        """Raises `InputError` if the stream's models cannot be used. Loading them may be slow, so it takes no turn."""
        if self.view_accepted.is_set():
            self.view_accepted.clear()
            self._reporter.report(self._analysis.accept_view(datetime.now(UTC)))
        if (spec := self._spec()) is self._applied:
            return
        now, last_frame_time = datetime.now(UTC), self._analysis.last_frame_time
        self._reporter.report(self._analysis.configure(spec, now))
        if last_frame_time and now - last_frame_time > OLDEST_VISITS and not self._analysis.next_frame:
            self._reporter.report(self._analysis.end_visits(now))
        self._analysis.use_models(self._shared.models.ready(spec.models, spec.search_options()))
        self._applied = spec

    def fail(self, error: str, state: State = State.RECONNECTING) -> None:
        """The camera gives no pictures for now. Its visits are kept for a while, in case it is soon back."""
        self._reporter.report(StateChanged(state, error))
        self._analysis.engine.lose_sight(Cutoff.OFFLINE)
        self._failing_since_s = self._failing_since_s or time.monotonic()
        if time.monotonic() - self._failing_since_s >= VISITS_WAIT_S:
            self._reporter.report(self._analysis.end_visits(datetime.now(UTC)))

    def send_checkpoint(self) -> None:
        self._reporter.report(Checkpointed(self._analysis.checkpoint(), urgent=False))

    def play(self, video: Video) -> None:
        """Returns when the video ends or the stream is stopped."""
        self._buffer.begin(video)
        if video.is_recording and not self._spec().realtime:
            self._play_every_frame(video)
            return
        self._analysis.next_frame = 0
        with PacketReader(video, self._throttle, self._buffer, self._stopped) as reader:
            try:
                self._play_newest_frames(reader, video)
            finally:
                self._first_index += reader.frames
                self._waits_in_vain += bool(reader.frames and not video.decoder.decoded)
        if video.is_recording and not self.latest:
            video.decoder.require_pictures()

    def _play_every_frame(self, video: Video) -> None:
        """It carries on after the last frame that was searched. Reading may be slow, so it takes no turn."""
        next_index, next_time_s = self._first_index, self._first_time_s
        playhead = Playhead(0.0, video.step_s)
        for packet in video.packets():
            if self._stopped.is_set():
                return
            self._buffer.add(packet, playhead.advance(decoding_time_s(packet)))
            with self._turn(video):
                pictures = video.decoder.decode(packet)
            for picture in (each for each in pictures if each.index >= self._analysis.next_frame):
                self._analysis.next_frame = picture.index + 1
                picture.time_s += self._first_time_s
                with self._turn(video):
                    self._search(picture, video.decoder, time.monotonic())
                next_index, next_time_s = picture.index + 1, picture.time_s + video.step_s
        video.decoder.require_pictures()
        self._first_index, self._first_time_s = next_index, next_time_s
        if self._spec().loop:
            self._analysis.next_frame = 0

    def _play_newest_frames(self, reader: PacketReader, video: Video) -> None:
        # A decoder holds a few frames back, which in a slow recording takes a while.
        delay_s = HELD_FRAMES * video.step_s if video.is_recording else 0.0
        blind_since, awaited_keyframe, reader_cpu_s = None, True, 0.0
        while self._wait(reader):
            with self._turn(video):
                self._due += reader.queue.claim_due()
                picture, ready_s, caught_up = _decode(reader.queue, video.decoder)
                if picture and self._is_worth_searching(ready_s, caught_up):
                    self._cpu_mark_s -= reader.cpu_s - reader_cpu_s
                    reader_cpu_s = reader.cpu_s
                    self._search(picture, video.decoder, ready_s)
            if self._due or not caught_up:
                reader.queue.want_next()
            if awaited_keyframe and not reader.queue.needs_keyframe:  # the first wait says nothing of damage
                blind_since, awaited_keyframe = None, False
            blind_since = None if picture else blind_since or time.monotonic() + delay_s
            if blind_since:
                self._note_blindness(time.monotonic() - blind_since, reader, video.decoder)

    def _turn(self, video: Video) -> AbstractContextManager[None]:
        self.follow_edits()
        video.decoder.view = self._analysis.spec.view
        return self._shared.scheduler.take(self._run)

    def _is_worth_searching(self, ready_s: float, caught_up: bool) -> bool:
        """The newest frame is worth waiting a turn for, unless frames are being lost already."""
        return self._due >= (1 if caught_up else 2) and time.monotonic() - ready_s < TOO_OLD_S

    def _wait(self, reader: PacketReader) -> bool:
        started = time.monotonic()
        has_work = reader.queue.wait(lambda: self.fail(SILENT) if reader.may_hang else None)
        self._idle_s += time.monotonic() - started
        return has_work and not self._stopped.is_set()

    def _note_blindness(self, blind_s: float, reader: PacketReader, decoder: Decoder) -> None:
        self._due = min(self._due, 1)  # frames that cannot be decoded are not lost to overload
        awaits_keyframe = reader.queue.needs_keyframe and not reader.is_recording
        if blind_s > (KEYFRAME_LIMIT_S if awaits_keyframe else BLIND_LIMIT_S):
            raise VideoError(NO_KEYFRAME_AT_ALL if awaits_keyframe else UNDECODABLE)
        if awaits_keyframe and not decoder.decoded and not self._waits_in_vain:
            if blind_s > KEYFRAME_NOTICE_S:
                self.fail(AWAITING_KEYFRAME, State.CONNECTING)
        elif blind_s > BLIND_WARNING_S:
            self.fail(NO_KEYFRAME)

    def _search(self, picture: Picture, decoder: Decoder, arrived_s: float) -> None:
        picture.index += self._first_index
        latest = self._analysis.analyse(picture, datetime.now(UTC) - timedelta(seconds=time.monotonic() - arrived_s))
        self.latest, self.searched, self._failing_since_s = latest, self.searched + 1, None
        self._waits_in_vain = 0
        assert decoder.geometry
        self._buffer.show(picture, decoder.geometry.seen_as(decoder.view), raised_events=bool(latest.raised))
        self._reporter.report(StateChanged(State.LIVE))
        self._reporter.report(latest.raised)
        self._reporter.keep_checkpoint_fresh(self._analysis, latest)
        cpu_s, age_s = time.thread_time() - self._cpu_mark_s, time.monotonic() - arrived_s
        interval_s = max(1 / self._spec().fps, self._analysis.engine.clock.step_s)
        dropped = max(self._due - 1, 0)
        self._reporter.report(ResultReady(latest.result, age_s, interval_s, dropped, cpu_s, self._idle_s))
        self._due, self._idle_s, self._cpu_mark_s = 0, 0.0, self._cpu_mark_s + cpu_s


def _decode(queue: PacketQueue, decoder: Decoder) -> tuple[Picture | None, float, bool]:
    """The last picture of one turn's decoding, when its packet was ready, and whether that emptied the queue."""
    newest, ready_s, deadline = None, 0.0, time.monotonic() + DECODING_TURN_S
    while arrival := queue.pop():
        if arrival.skipped:
            decoder.skip(arrival.skipped)
        for newest in decoder.decode(arrival.packet):
            ready_s, newest.time_s = arrival.timing
        if newest and time.monotonic() > deadline:
            break
    return newest, ready_s, queue.is_empty
