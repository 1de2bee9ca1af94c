"""What each person wears, from a few looks a track."""

import math
from collections import deque
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from app.domain.geometry import covered_share
from app.rules.objects import Moment, Person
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
        self._looks: dict[Person, _Looks] = {}

    def update(self, moment: Moment, frame: Frame) -> None:
        for person in moment.gone:
            self._looks.pop(person, None)
        for person in moment.visible:
            if person not in self._looks:
                self._looks[person], person.gear = _Looks(), dict.fromkeys(Item, Wearing.UNKNOWN)
        due = [person for person in moment.visible if self._looks[person].due_s <= moment.time_s]
        due.sort(key=lambda person: self._looks[person].due_s)
        if chosen := next((person for person in due if _is_in_plain_view(person, moment.visible)), None):
            self._look(chosen, frame, moment.time_s)
        for person in moment.visible:
            person.detection.helmet, person.detection.vest = person.gear[Item.HELMET], person.gear[Item.VEST]

    def _look(self, person: Person, frame: Frame, now_s: float) -> None:
        looks, settled = self._looks[person], True
        for item, logit in self._network.look(frame, np.array(person.detection.box)).items():
            judge, logits = self._network.thresholds[item].judge, looks.logits[item]
            logits.append(logit)
            if len(logits) == LOOKS:
                person.gear[item] = judge(median(logits))
            settled &= len(logits) == LOOKS and judge(logit) is person.gear[item]
        looks.in_a_row = 0 if settled else (looks.in_a_row + 1) % _MOST_IN_A_ROW
        looks.due_s = now_s + (SOON_S if looks.in_a_row else LATER_S)


def _is_in_plain_view(person: Person, everyone: list[Person]) -> bool:
    box = person.detection.box
    if box[3] - box[1] < MIN_HEIGHT or person.detection.score < _LEAST_SCORE or not person.is_confirmed:
        return False
    return all(covered_share(box, other.detection.box) < _MOST_OVERLAP for other in everyone if other is not person)
