"""The objects that rules apply to: one for each track. They outlast a dip in score."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.geometry import covered_share
from app.domain.results import PERSON, Detection
from detector.gear import Item, Wearing
from tracking.surroundings import Surroundings

MEMORY_S = 3.0
CONFIRM_S = 0.25
_LEAST_MISSES = 2  # frames, so that one miss by a slow camera loses nobody
_MOST_COVERED = 0.7  # of a newcomer's box, by the box of a known object


class TrackedObject(BaseModel):
    """`lost_to` says what has kept the camera from seeing it since it was last seen, if anything has."""

    id: int
    detection: Detection
    best_score: float = 0.0
    visible_s: float = 0.0
    unseen_s: float = 0.0
    misses: int = 0
    lost_to: str | None = None
    gear: dict[Item, Wearing] = {}

    @property
    def label(self) -> str:
        return self.detection.label

    @property
    def height(self) -> float:
        """The box's longer side, which a fall does not change."""
        x1, y1, x2, y2 = self.detection.box
        return max(x2 - x1, y2 - y1, 1.0)

    @property
    def is_confirmed(self) -> bool:
        return self.visible_s >= CONFIRM_S

    def has_scored(self, min_score: float | None) -> bool:
        return self.best_score >= (min_score or 0)


@dataclass(frozen=True)
class Moment:
    """One frame, as the rules see it. `step_s` is the time that it stands for.

    `known` holds the visible and the briefly hidden, by id. Those that are `gone` are forgotten from now on.
    """

    time_s: float
    step_s: float
    known: Mapping[int, TrackedObject]
    gone: list[TrackedObject]
    surroundings: Surroundings | None = None
    is_masked: Callable[[Detection], bool] = lambda _: False

    @cached_property
    def possible_people(self) -> list[Detection]:
        """Everyone whom the filter follows, however doubtful, and whether or not a mask hides them."""
        if not self.surroundings or (found := self.surroundings.detections).track_ids is None:
            return []
        rows = found.labels.tolist(), found.scores.tolist(), found.boxes_xyxy.tolist(), found.track_ids.tolist()
        return [
            Detection(label=label, score=score, box=box, track_id=track_id)
            for label, score, box, track_id in zip(*rows, strict=True)
            if label == PERSON
        ]

    def visible(self, labels: Collection[str]) -> list[TrackedObject]:
        return [each for each in self.known.values() if not each.misses and each.label in labels]


class Objects:
    def __init__(self, saved: Sequence[Saved]) -> None:
        self._known = {each.id: each for each in map(TrackedObject.model_validate, saved)}

    def save(self) -> list[Saved]:
        return [each.model_dump(mode="json") for each in self._known.values()]

    def update(self, detections: Sequence[Detection], time_s: float, step_s: float) -> Moment:
        tracked = {each.track_id: each for each in detections if each.track_id is not None}
        for track_id, detection in tracked.items():
            if track_id not in self._known and not self._is_fragment(detection, tracked):
                self._known[track_id] = TrackedObject(id=track_id, detection=detection)
        for each in self._known.values():
            if each.id in tracked:
                each.detection, each.visible_s = tracked[each.id], each.visible_s + step_s
                each.best_score = max(each.best_score, each.detection.score)
                each.unseen_s, each.misses, each.lost_to = 0.0, 0, None
            else:
                each.unseen_s, each.misses = each.unseen_s + step_s, each.misses + 1
        gone = [each for each in self._known.values() if each.unseen_s > MEMORY_S and each.misses >= _LEAST_MISSES]
        for each in gone:
            del self._known[each.id]
        return Moment(time_s, step_s, self._known, gone)

    def lose_sight(self, reason: str) -> None:
        for each in self._known.values():
            each.lost_to = each.lost_to or reason

    def forget_all(self, time_s: float) -> Moment:
        gone, self._known = list(self._known.values()), {}
        return Moment(time_s, 0.0, self._known, gone)

    def _is_fragment(self, detection: Detection, tracked: dict[int, Detection]) -> bool:
        """Half of a person is sometimes found beside the whole. Someone really behind them counts once they emerge."""
        known = (other for each, other in tracked.items() if each in self._known and other.label == detection.label)
        return any(covered_share(detection.box, other.box) > _MOST_COVERED for other in known)
