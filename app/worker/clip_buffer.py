"""A stream's last seconds of packets, from which its clips begin."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from app import limits
from app.media.decoding import Packet
from app.media.picture import Picture
from app.media.recording import Encoding, Sample, Sampler
from app.media.upright import Geometry
from app.media.video import Video

LEAD_S = 10.0
LATEST_REQUEST_S = 5.0  # after the moment that a clip or a still is about
MAX_BYTES = 32 * limits.MIB
MAX_SPAN_S = 100.0  # so that a clip's two minutes reach past its moment
LONGEST_PAUSE_S = 2.0  # or two of the source's usual steps
BATCH_S = 0.5


class Feed:
    """Samples on their way to one clip. They are handed over in batches, since waking a thread costs more than one."""

    def __init__(self) -> None:
        self._samples: deque[Sample | None] = deque()
        self._is_urgent = threading.Event()

    def put(self, sample: Sample | None) -> None:
        """None ends it."""
        self._samples.append(sample)
        if not sample or sample.is_keyframe:
            self._is_urgent.set()

    def __iter__(self) -> Iterator[Sample]:
        while True:
            self._is_urgent.wait(BATCH_S)
            self._is_urgent.clear()
            while self._samples:
                if not (sample := self._samples.popleft()):
                    return
                yield sample


@dataclass
class _Group:
    """A key frame and the frames that depend on it, each with the time at which it was read."""

    samples: list[Sample] = field(default_factory=list)
    read_s: list[float] = field(default_factory=list)
    size: int = 0


class ClipBuffer:
    """Holds whole groups of pictures, on one clock that runs on through loops and reconnections, and skips pauses."""

    def __init__(self, *, on: bool) -> None:
        self.geometry: Geometry | None = None
        self._on = on
        self._is_closed = False
        self._lock = threading.Lock()
        self._groups: deque[_Group] = deque()
        self._size = 0
        self._feeds: list[Feed] = []
        self._encoding: Encoding | None = None
        self._needs_keyframe = True
        self._time_s = self._step_s = 0.0
        self._media_s: float | None = None
        self._sampler: Sampler | None = None
        self._latest: Picture | None = None
        self._eventful: tuple[Picture, float] | None = None

    @property
    def still(self) -> Picture | None:
        eventful = self._eventful
        return eventful[0] if eventful and time.monotonic() < eventful[1] else self._latest

    def show(self, picture: Picture, geometry: Geometry, *, raised_events: bool) -> None:
        """Takes each picture that was searched."""
        self._latest, self.geometry = picture, geometry
        if raised_events:
            self._eventful = picture, time.monotonic() + LATEST_REQUEST_S
        elif self.still is picture:
            self._eventful = None

    def begin(self, video: Video) -> None:
        """A connection, or a pass of a file, begins."""
        encoding = video.encoding(self._encoding)
        with self._lock:
            if self._encoding and not encoding.can_follow(self._encoding):
                self._end_feeds()
                self._clear()
                self.geometry = None
            elif self._groups and time.monotonic() - self._groups[-1].read_s[-1] > LEAD_S:
                self._clear()
            self._encoding, self._step_s, self._needs_keyframe = encoding, video.step_s, True
            self._sampler, self._media_s = Sampler(encoding, video.step_s), None

    def add(self, packet: Packet, media_s: float) -> None:
        if not (self._on and packet.size):
            return
        with self._lock:
            sample = self._sample(packet, media_s)
            self._needs_keyframe &= not sample.is_keyframe
            if self._needs_keyframe or not self._on:
                return
            for feed in self._feeds:
                feed.put(sample)
            if sample.is_keyframe:
                self._groups.append(_Group())
            if self._groups:
                self._keep(sample)

    def subscribe(self, ago_s: float) -> Feed:
        """The samples from a key frame `LEAD_S` before that moment, and all that follow."""
        feed = Feed()
        with self._lock:
            moment_s = time.monotonic() - ago_s
            frames = [pair for group in self._groups for pair in zip(group.read_s, group.samples, strict=True)]
            from_s = max((sample.time_s for read_s, sample in frames if read_s <= moment_s), default=0) - LEAD_S
            starts = (
                index for index, (_, sample) in enumerate(frames) if sample.is_keyframe and sample.time_s <= from_s
            )
            for _, sample in frames[max(starts, default=0) :]:
                feed.put(sample)
            if self._on and not self._is_closed:
                self._feeds.append(feed)
            else:
                feed.put(None)
        return feed

    def unsubscribe(self, feed: Feed) -> None:
        with self._lock:
            self._feeds = [each for each in self._feeds if each is not feed]
            feed.put(None)

    def switch(self, on: bool) -> None:
        with self._lock:
            self._on = on
            if not on:
                self._end_feeds()
                self._clear()

    def close(self) -> None:
        """The stream has stopped. What is held can still be had."""
        with self._lock:
            self._is_closed = True
            self._end_feeds()

    def _sample(self, packet: Packet, media_s: float) -> Sample:
        assert self._sampler
        step_s = self._step_s if self._media_s is None else media_s - self._media_s
        self._time_s += min(step_s, max(LONGEST_PAUSE_S, 2 * self._step_s))
        self._media_s = media_s
        return self._sampler.sample(packet, self._time_s)

    def _keep(self, sample: Sample) -> None:
        now_s, groups = time.monotonic(), self._groups
        groups[-1].samples.append(sample)
        groups[-1].read_s.append(now_s)
        groups[-1].size += len(sample.data)
        self._size += len(sample.data)
        if sample.is_keyframe:
            # A file at full speed plays many seconds while a request is on its way.
            settled = (group for group in reversed(groups) if group.read_s[0] <= now_s - LATEST_REQUEST_S)
            from_s = next(settled, groups[0]).samples[0].time_s - LEAD_S
            while len(groups) > 1 and groups[1].samples[0].time_s <= from_s:
                self._size -= groups.popleft().size
        while groups and (self._size > MAX_BYTES or sample.time_s - groups[0].samples[0].time_s > MAX_SPAN_S):
            self._size -= groups.popleft().size

    def _end_feeds(self) -> None:
        for feed in self._feeds:
            feed.put(None)
        self._feeds = []

    def _clear(self) -> None:
        self._groups.clear()
        self._size = 0
