"""The record of one searched frame, as the command line prints it and the API returns it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from app.errors import TooLargeError
from app.media.picture import Picture
from detector.detections import Detections
from detector.gear import Wearing
from detector.search.lattice import TooManyWindowsError
from tracking.pipeline import Pipeline, Result

DEFAULT_MIN_SCORE = 0.5
PERSON = "person"  # the label that is counted, and that the site's rules apply to

Impairment = Literal["covered", "moved", "dark"]


class Detection(BaseModel):
    label: str
    score: float
    box: tuple[float, float, float, float] = Field(description="x1, y1, x2, y2 in pixels of the upright picture")
    track_id: int | None = None
    helmet: Wearing | None = Field(default=None, description="For people in streams")
    vest: Wearing | None = None


class ZoneState(BaseModel):
    name: str
    people: int
    armed: bool


class FrameResult(BaseModel):
    source: str
    frame: int
    width: int
    height: int
    windows: int = Field(description="How many windows the search scored")
    cpu_ms: float = Field(description="CPU time from decoded frame to final boxes")
    detections: list[Detection]
    time: datetime | None = Field(default=None, description="When a stream's frame arrived (UTC)")
    zones: list[ZoneState] | None = None
    impaired: Impairment | None = Field(default=None, description="Why a stream's camera is not watching its scene")
    seeks_people: bool = Field(default=True, exclude=True)

    @property
    def people(self) -> int | None:
        """None when the camera cannot tell, or no model looked for them."""
        if self.impaired or not self.seeks_people:
            return None
        return sum(found.label == PERSON for found in self.detections)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)


class Searched(NamedTuple):
    """`found` is the pipeline's whole answer: weak detections, particles and posterior."""

    picture: Picture
    result: FrameResult
    found: Result


@dataclass(frozen=True)
class Searcher:
    """Runs the pictures of one source through its pipeline, and records what was found and what it cost."""

    source: str
    pipeline: Pipeline
    min_score: float = DEFAULT_MIN_SCORE
    cpu_clock: Callable[[], float] = time.thread_time

    def search(self, picture: Picture) -> FrameResult:
        result = self.search_in_full(picture).result
        picture.frame.shed_features()
        return result

    def search_in_full(self, picture: Picture) -> Searched:
        started = self.cpu_clock()
        frame = picture.frame
        try:
            found = self.pipeline.update(frame, picture.time_s)
        except TooManyWindowsError as error:
            raise TooLargeError(str(error)) from None
        detections = _records(found.detections.above(self.min_score))
        result = FrameResult(
            source=self.source,
            frame=picture.index,
            width=frame.width,
            height=frame.height,
            windows=found.windows,
            cpu_ms=round(1000 * (self.cpu_clock() - started), 3),
            detections=detections,
            seeks_people=PERSON in self.pipeline.labels,
        )
        return Searched(picture, result, found)


def _records(found: Detections) -> list[Detection]:
    track_ids = [None] * len(found.scores) if found.track_ids is None else found.track_ids.tolist()
    boxes = found.boxes_xyxy.astype(float).round(1).tolist()
    return [
        Detection(label=label, score=round(score, 5), box=box, track_id=track_id)
        for label, score, box, track_id in zip(
            found.labels.tolist(), found.scores.tolist(), boxes, track_ids, strict=True
        )
    ]
