"""A person on foot near a machine that has lately moved. It is raised once for each approach."""

import math
from collections import deque

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import EventDetails, EventType
from app.domain.geometry import Box, Outline, Size, covered_share, foot_of
from app.domain.results import PERSON
from app.domain.shapes import PLANT, Zone
from app.rules.objects import CONFIRM_S, Moment, TrackedObject
from app.rules.rule import Outcome
from tracking.ground import Scale
from tracking.surroundings import Surroundings

PERSON_M = 1.7
MACHINE_DEPTH_M = 2.5  # of the ground that it stands on, behind its box's lower side
MOVED_S = 5.0  # a machine that has stopped is a danger for this long
APART_S = 10.0  # after which another approach is raised
_MOVING, _MOVING_S = 0.06, 0.5  # the changed share of its box, and for how long
_ABOARD_COVER, _ABOARD_LIFT = 0.9, 0.5  # of a driver's box by the machine's; standing heights above its lower side
# People change the pixels where they are, and where they have been for as long as `tracking.motion` remembers.
_TRAIL_S, _TRAIL_FRAMES = 1.5, 5
_TRAIL_MARGIN = 0.25  # heights
_LEAST_SCORE = 0.2  # of someone who leaves a trail


class _Machine(BaseModel):
    changing_s: float = 0.0
    moved_s: float | None = None


class _Approach(BaseModel):
    near_s: float = 0.0
    last_near_s: float
    raised: bool = False


class _Approaches(BaseModel):
    machines: dict[int, _Machine] = {}
    by_track: dict[int, _Approach] = {}


def gap_m(person: Box, machine: Box, scale: Scale) -> float:
    """On the ground, from someone's feet to the nearest of a machine's footprint. It is infinite for its driver."""
    x, y = (person[0] + person[2]) / 2, person[3]
    if covered_share(person, machine) >= _ABOARD_COVER and machine[3] - y > _ABOARD_LIFT * scale.height:
        return math.inf
    metres_per_px = PERSON_M / (scale.height * math.exp(scale.growth * (machine[3] - y) / 2))  # half-way between them
    across_m = max(machine[0] - x, x - machine[2], 0) * metres_per_px
    behind_m = (machine[3] - y) * metres_per_px * scale.stretch
    return math.hypot(across_m, max(behind_m - MACHINE_DEPTH_M, -behind_m, 0))


class PlantRule:
    """A machine moves if its pixels do: the box of an excavator that slews stays where it is."""

    def __init__(self, zone: Zone, size: Size, saved: Saved) -> None:
        self.shape = zone
        self.state = _Approaches.model_validate(saved)
        self._size = size
        self._outline = Outline(zone.polygon, size)
        self._trails = deque[tuple[float, list[Box]]]()

    def update(self, moment: Moment, armed: bool) -> Outcome:
        if not moment.surroundings:
            return Outcome([])
        now_s, events, subjects = moment.time_s, [], []
        self._extend_trails(moment)
        machines = self._moving_machines(moment, moment.surroundings)
        for person in moment.visible([PERSON]) if machines else []:
            if near := self._near(person, machines, moment.surroundings):
                approach = self.state.by_track.setdefault(person.id, _Approach(last_near_s=now_s))
                approach.near_s, approach.last_near_s = approach.near_s + moment.step_s, now_s
                if armed and not approach.raised and approach.near_s >= CONFIRM_S:
                    approach.raised = True
                    events.append(self._event(person))
                    subjects += [each.detection for each in near]
        self.state.by_track = {
            key: each for key, each in self.state.by_track.items() if now_s - each.last_near_s < APART_S
        }
        return Outcome(events, subjects=subjects)

    def endings(self) -> list[EventDetails]:
        return []

    def _extend_trails(self, moment: Moment) -> None:
        boxes = [_widened(each.box) for each in moment.possible_people if each.score >= _LEAST_SCORE]
        self._trails.append((moment.time_s, boxes))
        while len(self._trails) > _TRAIL_FRAMES and moment.time_s - self._trails[0][0] > _TRAIL_S:
            self._trails.popleft()

    def _moving_machines(self, moment: Moment, surroundings: Surroundings) -> list[TrackedObject]:
        machines = {key: each for key, each in self.state.machines.items() if key in moment.known}
        trails = [box for _, boxes in self._trails for box in boxes]
        for each in moment.visible([PLANT]):
            machine = machines.setdefault(each.id, _Machine())
            is_changing = surroundings.changed_share(each.detection.box, trails) >= _MOVING
            machine.changing_s = machine.changing_s + moment.step_s if is_changing else 0.0
            if machine.changing_s >= _MOVING_S and each.has_scored(self.shape.min_score):
                machine.moved_s = moment.time_s
        self.state.machines = machines
        return [
            moment.known[key]
            for key, each in machines.items()
            if each.moved_s is not None and moment.time_s - each.moved_s <= MOVED_S
        ]

    def _near(self, person: TrackedObject, machines: list[TrackedObject], around: Surroundings) -> list[TrackedObject]:
        box, limit_m = person.detection.box, self.shape.near_plant_m or 0
        if not person.has_scored(self.shape.min_score) or self._outline.depth(foot_of(box, self._size)) < 0:
            return []
        scale = around.ground.scale(box)
        return [each for each in machines if gap_m(box, each.detection.box, scale) <= limit_m]

    def _event(self, person: TrackedObject) -> EventDetails:
        return EventDetails(
            type=EventType.NEAR_PLANT, zone=self.shape.name, zone_id=self.shape.id, track_id=person.id, label=PERSON
        )


def _widened(box: Box) -> Box:
    margin = _TRAIL_MARGIN * (box[3] - box[1])
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
