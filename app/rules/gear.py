"""What each person wears, from a few looks a track, or from one look at a photo."""

import math
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from app.domain.geometry import covered_share
from app.domain.results import PERSON, Detection, FrameResult
from app.errors import InputError
from app.rules.objects import Moment, TrackedObject
from detector.frame import Frame
from detector.gear import MIN_HEIGHT, GearNetwork, Item, Wearing

LOOKS = 3  # a verdict is their median
SOON_S, LATER_S = 0.3, 10.0
_MOST_IN_A_ROW = 2 * LOOKS
_LEAST_SCORE = 0.6
_MOST_OVERLAP = 0.35  # of a person's box, by another's


@dataclass
class _Looks:
    logits: dict[Item, deque[float]] = field(default_factory=lambda: {item: deque(maxlen=LOOKS) for item in Item})
    due_s: float = -math.inf
    in_a_row: int = 0


class GearCheck:
    """Takes at most one look a frame. A look that disagrees with the verdict soon brings another."""

    def __init__(self, network: GearNetwork) -> None:
        self._network = network
        self._looks: dict[int, _Looks] = {}

    def update(self, moment: Moment, frame: Frame) -> None:
        """Keeps each visible person's `gear` up to date."""
        people = moment.visible([PERSON])
        self.forget(moment.gone)
        for person in people:
            if person.id not in self._looks:
                self._looks[person.id] = _Looks()
        due = [person for person in people if self._looks[person.id].due_s <= moment.time_s]
        due.sort(key=lambda person: self._looks[person.id].due_s)
        if chosen := next((person for person in due if _is_in_plain_view(person, people)), None):
            self._look(chosen, frame, moment.time_s)

    def forget(self, gone: list[TrackedObject]) -> None:
        for each in gone:
            self._looks.pop(each.id, None)

    def _look(self, person: TrackedObject, frame: Frame, now_s: float) -> None:
        looks, settled = self._looks[person.id], True
        for item, logit in self._network.look(frame, np.array(person.detection.box)).items():
            judge, logits = self._network.thresholds[item].judge, looks.logits[item]
            logits.append(logit)
            if len(logits) == LOOKS:
                person.gear[item] = judge(median(logits))
            settled &= len(logits) == LOOKS and judge(logit) is person.gear.get(item)
        looks.in_a_row = 0 if settled else (looks.in_a_row + 1) % _MOST_IN_A_ROW
        looks.due_s = now_s + (SOON_S if looks.in_a_row else LATER_S)


def with_gear(detection: Detection, moment: Moment) -> Detection:
    """A person's detection with the verdicts so far. Any other comes back as it is."""
    if detection.label != PERSON:
        return detection
    person = moment.known.get(detection.track_id or 0)
    return _wearing(detection, person.gear if person else {})


def with_gear_at_one_look(result: FrameResult, frame: Frame, network: GearNetwork) -> FrameResult:
    """For a still, whose people have no tracks."""
    detections = [
        _wearing(each, network.judge(frame, np.array(each.box))) if each.label == PERSON else each
        for each in result.detections
    ]
    return result.model_copy(update={"detections": detections})


def check_finds_people(labels: Collection[str]) -> None:
    if PERSON not in labels:
        raise InputError("helmets and vests are judged on people: add the model `person`")


def _wearing(detection: Detection, gear: Mapping[Item, Wearing]) -> Detection:
    return detection.model_copy(update={item.value: gear.get(item, Wearing.UNKNOWN) for item in Item})


def _is_in_plain_view(person: TrackedObject, everyone: list[TrackedObject]) -> bool:
    box = person.detection.box
    if box[3] - box[1] < MIN_HEIGHT or person.detection.score < _LEAST_SCORE or not person.is_confirmed:
        return False
    return all(covered_share(box, other.detection.box) < _MOST_OVERLAP for other in everyone if other is not person)
