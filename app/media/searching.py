"""Runs pictures through a pipeline, and records what it finds."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from app import limits
from app.domain.results import DEFAULT_MIN_SCORE, PERSON, Detection, FrameResult, Impairment, ZoneState
from app.errors import TooLargeError
from app.media.picture import Picture
from detector.detections import Detections
from detector.frame import Frame
from detector.search.lattice import TooManyWindowsError
from tracking.pipeline import Findings, Pipeline


class TimedFindings(NamedTuple):
    """`findings` is the pipeline's whole answer, and `detections` the part that scores enough to be reported."""

    findings: Findings
    detections: list[Detection]
    cpu_ms: float


@dataclass(frozen=True)
class Searcher:
    """Runs the pictures of one source through its pipeline, and records what was found and what it cost."""

    source: str
    pipeline: Pipeline
    min_score: float = DEFAULT_MIN_SCORE
    cpu_clock: Callable[[], float] = time.thread_time

    def search(self, picture: Picture) -> FrameResult:
        result = self.result_of(picture, self.find(picture))
        picture.frame.shed_features()
        return result

    def find(self, picture: Picture) -> TimedFindings:
        started = self.cpu_clock()
        try:
            findings = self.pipeline.update(picture.frame, picture.time_s)
        except TooManyWindowsError as error:
            raise TooLargeError(str(error)) from None
        detections = _records(findings.detections.above(self.min_score))
        return TimedFindings(findings, detections, round(1000 * (self.cpu_clock() - started), 3))

    def result_of(
        self,
        picture: Picture,
        found: TimedFindings,
        time: datetime | None = None,
        zones: list[ZoneState] | None = None,
        impaired: Impairment | None = None,
    ) -> FrameResult:
        """The last three are for streams."""
        return FrameResult(
            source=self.source,
            frame=picture.index,
            width=picture.frame.width,
            height=picture.frame.height,
            windows=found.findings.windows,
            cpu_ms=found.cpu_ms,
            detections=found.detections,
            time=time,
            zones=zones,
            impaired=impaired,
            seeks_people=PERSON in self.pipeline.labels,
        )


def _records(found: Detections) -> list[Detection]:
    track_ids = [None] * len(found.scores) if found.track_ids is None else found.track_ids.tolist()
    boxes = found.boxes_xyxy.astype(float).round(1).tolist()
    return [
        Detection(label=label, score=round(score, 5), box=box, track_id=track_id)
        for label, score, box, track_id in zip(
            found.labels.tolist(), found.scores.tolist(), boxes, track_ids, strict=True
        )
    ]


def check_min_height(min_height: float | None, frame: Frame) -> None:
    """Looking for small objects means enlarging the picture, in a process that holds other streams."""
    least = math.ceil(math.sqrt(frame.width * frame.height) / limits.SIDE_TO_MIN_HEIGHT)
    if min_height is not None and min_height < least:
        raise TooLargeError(f"min_height must be at least {least} for a {frame.width}x{frame.height} image")
