"""Cuts recordings into stretches that are analysed side by side, one process a core."""

import math
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from ctypes import Array, c_double
from pathlib import Path
from typing import NamedTuple

import cv2

from app.domain.checkpoint import Checkpoint
from app.domain.events import EventDetails
from app.domain.incidents import is_alerting
from app.domain.streams import StreamSpec
from app.errors import InputError
from app.media.files import naming
from app.media.picture import Picture
from app.media.video import Video
from app.protocol.messages import Raised
from app.records.grouping import QUIET
from app.review.footage import Footage, timed_packets
from app.review.rules_file import Rules
from app.worker.analysis import Analysis
from app.worker.model_cache import ModelCache
from app.worker.pacing import Throttle

_SETTLING_S = 20.0  # for the filter to search a still scene, and for the tamper check to learn the view
_LEAST_LEAD_INS = 6  # a stretch is this many times as long as its lead-in, which another has analysed already
_PROGRESS_S = 0.25


class Stretch(NamedTuple):
    """It is analysed from `lead_in_s`, so that by `start_s` the rules know what they would have known all along."""

    footage: Footage
    lead_in_s: float
    start_s: float
    end_s: float


class Happening(NamedTuple):
    """`jpeg` is kept only for an event that may open an incident."""

    offset_s: float
    event: EventDetails
    jpeg: bytes | None


class Analysed(NamedTuple):
    happenings: list[Happening]
    damaged_frames: int
    failure: str | None
    """Why it ended early."""


def cut(recordings: Sequence[Footage], rules: Rules, cores: int) -> list[Stretch]:
    lead_s = _SETTLING_S + max((zone.longest_wait_s for zone in rules.spec.zones), default=0)
    share_s = sum(each.duration_s for each in recordings) / cores
    stretches = []
    for footage in recordings:
        most = math.floor(footage.duration_s / (_LEAST_LEAD_INS * lead_s))
        count = max(min(math.ceil(footage.duration_s / max(share_s, 1) - 1e-6), most), 1)
        starts = [footage.duration_s * index / count for index in range(count)]
        for start_s, end_s in zip(starts, [*starts[1:], math.inf], strict=True):
            stretches.append(Stretch(footage, footage.keyframe_before(start_s - lead_s), start_s, end_s))
    return stretches


def analyse_all(
    stretches: Sequence[Stretch], rules: Rules, models: Path, cores: int, on_progress: Callable[[float], None]
) -> list[Analysed]:
    """`on_progress` hears how many seconds of the recordings are done."""
    context = multiprocessing.get_context("spawn")
    done_s = context.RawArray(c_double, len(stretches))
    longest_first = sorted(range(len(stretches)), key=lambda index: -_length_s(stretches[index]))
    with ProcessPoolExecutor(min(cores, len(stretches)), context, _begin, (done_s, models)) as pool:
        try:
            futures = {index: pool.submit(_analyse, index, stretches[index], rules) for index in longest_first}
            while (state := wait(futures.values(), _PROGRESS_S, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
                on_progress(sum(done_s))
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()
            raise
    return [futures[index].result() for index in range(len(stretches))]


def _length_s(stretch: Stretch) -> float:
    return min(stretch.end_s, stretch.footage.duration_s) - stretch.lead_in_s


class _Process:
    """What the stretches of one process share."""

    done_s: "Array[c_double]"
    models: ModelCache


class _Diary:
    def __init__(self, spec: StreamSpec) -> None:
        self.happenings: list[Happening] = []
        self._spec = spec
        self._alerted_s: dict[tuple[str | None, str | None], float] = {}

    def add(self, offset_s: float, raised: Raised) -> None:
        for event in raised.events:
            place, may_open = (event.zone, event.line), False
            if is_alerting(event, self._spec):
                may_open = offset_s - self._alerted_s.get(place, -math.inf) >= QUIET.total_seconds()
                self._alerted_s[place] = offset_s
            self.happenings.append(Happening(offset_s, event, raised.jpeg if may_open else None))


def _begin(done_s: "Array[c_double]", models: Path) -> None:
    cv2.setNumThreads(1)
    _Process.done_s, _Process.models = done_s, ModelCache(models)


def _analyse(index: int, stretch: Stretch, rules: Rules) -> Analysed:
    spec, footage = rules.spec, stretch.footage
    analysis = Analysis(spec, lambda: rules.site, Checkpoint())
    analysis.configure(spec, footage.time_at(stretch.lead_in_s))
    analysis.use_models(_Process.models.ready(spec.models, spec.search_options()))
    diary = _Diary(spec)
    try:
        with naming(footage.path), footage.open() as video:
            video.decoder.view = spec.view
            for picture in _due_pictures(video, stretch, spec.fps):
                raised = analysis.analyse(picture, footage.time_at(picture.time_s)).raised
                _Process.done_s[index] = max(picture.time_s - stretch.start_s, 0)
                if raised and picture.time_s >= stretch.start_s:
                    diary.add(picture.time_s, raised)
            video.decoder.require_pictures()
    except InputError as error:
        return Analysed(diary.happenings, 0, str(error))
    return Analysed(diary.happenings, video.decoder.damaged, None)


def _due_pictures(video: Video, stretch: Stretch, fps: float) -> Iterator[Picture]:
    """A picture has the time of the packet that completed it, which is at most a few frames late."""
    throttle = Throttle(lambda: fps)
    for time_s, packet in timed_packets(video):
        if time_s >= stretch.end_s:
            return
        if time_s >= stretch.lead_in_s:
            for picture in video.decoder.decode(packet):
                picture.time_s = time_s
                if throttle.admits(time_s):
                    yield picture
