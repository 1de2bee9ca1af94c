"""Applies one stream's masks, rules and checks to each frame's detections."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from app.domain.checkpoint import EngineMemory, RuleMemory
from app.domain.events import Cutoff, EventDetails
from app.domain.geometry import Outline, foot_of
from app.domain.results import Detection, Impairment, ZoneState
from app.domain.schedule import is_armed
from app.domain.shapes import Line, Zone
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.rules.blindness import BlindnessCheck
from app.rules.catalog import build_rules
from app.rules.clock import FrameClock
from app.rules.gear import GearCheck, with_gear
from app.rules.objects import Moment, Objects
from app.rules.rule import Outcome, Rule
from app.rules.tamper import TamperCheck
from detector.frame import Frame
from detector.gear import GearNetwork
from tracking.surroundings import Surroundings


class Verdict(NamedTuple):
    """What the engine makes of one frame. `detections` are those that no mask hides, with what each person wears."""

    detections: list[Detection]
    zones: list[ZoneState]
    impaired: Impairment | None
    events: list[EventDetails]
    moment: Moment
    local_time: datetime
    subjects: Sequence[Detection] = ()  # as in `Outcome`


class Engine:
    """It carries on from `memory`. Call `configure` first, since shapes may have been removed since then."""

    def __init__(
        self, spec: StreamSpec, site: Callable[[], SiteSettings], gear: GearNetwork, memory: EngineMemory
    ) -> None:
        self.clock = FrameClock(memory.clock_s)
        self.tamper = TamperCheck(memory.view)
        self.armed_zones: list[Zone] = []  # masks apart
        self._spec = spec
        self._site = site
        self._blindness = BlindnessCheck(memory.blindness)
        self._gear = GearCheck(gear)
        self._objects = Objects(memory.objects)
        self._size = (1, 1)
        self._rules: dict[str, Rule] = {}
        self._armed: set[str] = set()
        self._masks: list[Outline] = []
        self._armed_second: int | None = None
        self._handed = memory.rules

    def configure(self, spec: StreamSpec) -> list[EventDetails]:
        """Every rule that stays keeps its state. Returns the last events of those that go."""
        before, self._handed = self._rule_memories(), {}
        events = self.tamper.forget_view() if spec.rotation != self._spec.rotation else []
        self._spec, self._armed_second = spec, None
        self._rules = dict(build_rules(spec, self._size, lambda key: before[key].state if key in before else {}))
        gone = (before[key] for key in before if key not in self._rules)
        return events + [event for rule in gone for event in rule.cut_off(Cutoff.REMOVED)]

    def observe(
        self,
        frame: Frame,
        detections: Sequence[Detection],
        time_s: float,
        now: datetime,
        picture: Picture | None = None,
        surroundings: Surroundings | None = None,
    ) -> Verdict:
        """`time_s` is the frame's own time, which timers go by. `now` is its time of day, for schedules.

        `picture` is what the frame was decoded as, which shows a frozen or damaged video. `surroundings` are those of
        people, without which nobody is found to be down or near plant.
        """
        events = []
        if (frame.width, frame.height) != self._size:
            self._size = frame.width, frame.height
            events += self.configure(self._spec)
        self._arm(now)
        self.clock.tick(time_s, self._spec.fps)
        # Shapes hold only for the view that they were drawn on.
        is_paused = bool(self._rules) and self.tamper.is_displaced(frame, detections)
        events += self._check_camera(picture or Picture(lambda: frame.planes), frame, detections)
        impaired = self._blindness.impairment or ("moved" if is_paused else None)
        if reason := "moved" if is_paused else self.tamper.suspicion or impaired:
            self.lose_sight(reason)
        unmasked = [each for each in detections if not self._is_masked(each)]
        seen, surroundings = ([], None) if is_paused else (unmasked, surroundings)
        moment = replace(
            self._objects.update(seen, self.clock.now_s, self.clock.step_s),
            surroundings=surroundings,
            is_masked=self._is_masked,
        )
        self._gear.update(moment, frame)
        outcomes = self._judge(moment)
        events += [event for outcome in outcomes for event in outcome.events]
        zones = [outcome.zone for outcome in outcomes if outcome.zone]
        dressed = [with_gear(each, moment) for each in unmasked]
        subjects = [each for outcome in outcomes for each in outcome.subjects]
        return Verdict(dressed, zones, impaired, events, moment, now.astimezone(self._site().zone), subjects)

    def lose_sight(self, reason: str) -> None:
        """The visit of whoever is not seen again ends with this reason."""
        self._objects.lose_sight(reason)

    def forget_objects(self, now: datetime) -> list[EventDetails]:
        """Stop waiting to see anyone again. Returns the events that follow."""
        self._arm(now)
        moment = self._objects.forget_all(self.clock.now_s)
        self._gear.forget(moment.gone)
        return [event for outcome in self._judge(moment) for event in outcome.events]

    def memory(self) -> EngineMemory:
        objects, view = self._objects.save(), self.tamper.save()
        blindness, rules = self._blindness.save(), self._rule_memories()
        return EngineMemory(clock_s=self.clock.now_s, objects=objects, view=view, blindness=blindness, rules=rules)

    def _check_camera(self, picture: Picture, frame: Frame, detections: Sequence[Detection]) -> list[EventDetails]:
        had_card = self._blindness.impairment == "no_signal"
        events = self.tamper.update(frame, detections, self.clock.now_s)
        events += self._blindness.update(picture, self.tamper.impairment, self.clock.now_s, self.clock.step_s)
        if had_card and self._blindness.impairment != "no_signal":  # what it had learnt was the card
            events += self.tamper.forget_view()
        return events

    def _rule_memories(self) -> dict[str, RuleMemory]:
        return self._handed | {
            key: RuleMemory(state=rule.state.model_dump(mode="json"), endings=rule.endings())
            for key, rule in self._rules.items()
        }

    def _judge(self, moment: Moment) -> list[Outcome]:
        return [rule.update(moment, key in self._armed) for key, rule in self._rules.items()]

    def _is_masked(self, detection: Detection) -> bool:
        return any(mask.depth(foot_of(detection.box, self._size)) >= 0 for mask in self._masks)

    def _arm(self, now: datetime) -> None:
        """Follow the schedules, once a second."""
        if (second := math.floor(now.timestamp())) == self._armed_second:
            return

        def is_on(shape: Zone | Line) -> bool:
            if shape.schedule and self._site().clock_is_wrong:  # every rule is armed, and nothing is hidden by mistake
                return not (isinstance(shape, Zone) and shape.ignore)
            return is_armed(shape.schedule, now, self._site().zone)

        zones = list(filter(is_on, self._spec.zones))
        self.armed_zones = [zone for zone in zones if not zone.ignore]
        self._masks = [Outline(zone.polygon, self._size) for zone in zones if zone.ignore]
        self._armed = {key for key, rule in self._rules.items() if is_on(rule.shape)}
        self._armed_second = second
