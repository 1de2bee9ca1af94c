"""The people that rules apply to. They outlast a dip in score, and a change of track behind an obstacle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.domain.geometry import XY, Size, covered_share, foot_of
from app.domain.results import PERSON, Detection
from detector.gear import Item, Wearing

MEMORY_S = 3.0
CONFIRM_S = 0.25
# How far from where they vanished someone may reappear under a new track, in heights, and in heights a second.
_REACH, _PACE = 0.35, 0.4
_SIZE_RATIO = 1.35
_MOST_COVERED = 0.7  # of a newcomer's box, by the box of someone known


@dataclass(eq=False)
class Person:
    """`id` is their first track's."""

    id: int
    detection: Detection
    foot: XY
    seen_s: float
    visible_s: float = 0.0
    gear: dict[Item, Wearing] = field(default_factory=dict)

    @property
    def height(self) -> float:
        """The box's longer side, which a fall does not change."""
        x1, y1, x2, y2 = self.detection.box
        return max(x2 - x1, y2 - y1, 1.0)

    @property
    def is_confirmed(self) -> bool:
        return self.visible_s >= CONFIRM_S


@dataclass(frozen=True)
class Moment:
    """One frame, as the rules see it. `step_s` is the time that it stands for; `gone` are forgotten from now on."""

    time_s: float
    step_s: float
    visible: list[Person]
    gone: list[Person]


class People:
    """`longest_step_s` is the time between frames at the stream's set rate."""

    def __init__(self, size: Size, longest_step_s: float) -> None:
        self._size = size
        self._longest_step_s = longest_step_s
        self._by_track: dict[int, Person] = {}
        self._last_s = -math.inf

    def update(self, detections: Sequence[Detection], time_s: float) -> Moment:
        # Under overload a frame stands for longer, but a gap in the video does not count as watching.
        step_s = min(max(time_s - self._last_s, 0), max(self._longest_step_s, CONFIRM_S / 2))
        self._last_s = time_s
        tracked = {each.track_id: each for each in detections if each.label == PERSON and each.track_id is not None}
        gone = self._forget(time_s - max(MEMORY_S, 3 * self._longest_step_s))
        visible = []
        for track_id, detection in tracked.items():
            foot = foot_of(detection.box, self._size)
            if track_id not in self._by_track:
                if self._is_fragment(detection, tracked):
                    continue
                newcomer = Person(track_id, detection, foot, time_s)
                self._by_track[track_id] = self._take_over(newcomer, tracked) or newcomer
            person = self._by_track[track_id]
            person.detection, person.foot, person.seen_s = detection, foot, time_s
            person.visible_s += step_s
            visible.append(person)
        return Moment(time_s, step_s, visible, gone)

    def _forget(self, before_s: float) -> list[Person]:
        stale = [track_id for track_id, person in self._by_track.items() if person.seen_s < before_s]
        return [self._by_track.pop(track_id) for track_id in stale]

    def _is_fragment(self, detection: Detection, tracked: dict[int, Detection]) -> bool:
        """Half of a person is sometimes found beside the whole. Someone really behind them counts once they emerge."""
        known = (other for track_id, other in tracked.items() if track_id in self._by_track)
        return any(covered_share(detection.box, other.box) > _MOST_COVERED for other in known)

    def _take_over(self, newcomer: Person, tracked: dict[int, Detection]) -> Person | None:
        """The hidden person that a new track most likely continues."""
        strains = {
            track_id: _strain(person, newcomer)
            for track_id, person in self._by_track.items()
            if track_id not in tracked
        }
        best = min(strains, key=strains.__getitem__, default=None)
        return self._by_track.pop(best) if best is not None and strains[best] <= 1 else None


def _strain(hidden: Person, newcomer: Person) -> float:
    """At most 1 if they can be the same person."""
    if not 1 / _SIZE_RATIO < newcomer.height / hidden.height < _SIZE_RATIO:
        return math.inf
    reach = hidden.height * (_REACH + _PACE * (newcomer.seen_s - hidden.seen_s))
    return math.dist(hidden.foot, newcomer.foot) / reach
