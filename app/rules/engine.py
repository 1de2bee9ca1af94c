"""Applies one stream's masks and rules to its results, in its worker."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from app.domain.events import EventDetails, EventType
from app.domain.geometry import Outline, Size, foot_of
from app.domain.results import DEFAULT_MIN_SCORE, PERSON, Detection, FrameResult, ZoneState
from app.domain.schedule import is_armed
from app.domain.shapes import Line, Zone
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.media.searching import SearchedPicture
from app.protocol.messages import Raised
from app.rules.evidence import evidence
from app.rules.gear import GearCheck
from app.rules.lines import LineRule
from app.rules.objects import Moment, People
from app.rules.tamper import TamperCheck
from app.rules.zones import ZoneRule
from detector.arrays import Doubles
from detector.gear import load_gear_network

# A doubtful person's head is blurred too, unless the box is so large that a real person would not be in doubt.
_BLUR_SCORE = 0.1
_LARGEST_DOUBTFUL = 0.1  # of the picture


class Rules:
    """A stream's zones and lines, laid on pictures of one size. It needs no pixels."""

    def __init__(self, spec: StreamSpec, size: Size) -> None:
        self.size = size
        self._spec = spec
        self._people = People(size, 1 / spec.fps)
        self._masks = {zone.name: Outline(zone.polygon, size) for zone in spec.zones if zone.ignore}
        self._zones = [ZoneRule(zone, size) for zone in spec.zones if not zone.ignore]
        self._lines = [LineRule(line, size) for line in spec.lines]
        self._armed_zones = {zone.name for zone in spec.zones}
        self._armed_lines = {line.name for line in spec.lines}

    def arm(self, now: datetime, site: SiteSettings) -> list[Zone]:
        """Follow the schedules. Returns the armed zones, masks apart."""
        self._armed_zones = {zone.name for zone in self._spec.zones if is_armed(zone.schedule, now, site.zone)}
        self._armed_lines = {line.name for line in self._spec.lines if is_armed(line.schedule, now, site.zone)}
        return [rule.zone for rule in self._zones if rule.zone.name in self._armed_zones]

    def unmasked(self, detections: list[Detection]) -> list[Detection]:
        for name, mask in self._masks.items():
            if name in self._armed_zones:
                detections = [each for each in detections if mask.depth(foot_of(each.box, self.size)) < 0]
        return detections

    def follow(self, detections: Sequence[Detection], time_s: float) -> Moment:
        return self._people.update(detections, time_s)

    def judge(self, moment: Moment) -> list[EventDetails]:
        incidents = []
        for line_rule in self._lines:
            incidents += line_rule.update(moment, line_rule.line.name in self._armed_lines)
        for zone_rule in self._zones:
            incidents += zone_rule.update(moment, zone_rule.zone.name in self._armed_zones)
        return incidents

    def zone_states(self) -> list[ZoneState]:
        return [
            ZoneState(name=rule.zone.name, people=rule.people, armed=rule.zone.name in self._armed_zones)
            for rule in self._zones
        ]


class Watch:
    """It lasts through a stream's reconnections. `focus` is the pipeline's."""

    def __init__(
        self, spec: StreamSpec, site: Callable[[], SiteSettings], focus: Callable[[Sequence[Doubles]], None]
    ) -> None:
        self._spec = spec
        self._site = site
        self._focus = focus
        self._network = load_gear_network()
        self._tamper = TamperCheck()
        self._focused: list[Zone] = []
        self._lay_out((1, 1))

    def observe(self, searched: SearchedPicture) -> Raised | None:
        """Takes masked detections out of the result, and adds what the site's rules know to it."""
        picture, result, _ = searched
        assert result.time
        if (result.width, result.height) != self._rules.size:
            self._lay_out((result.width, result.height))
        self._arm(result.time)
        incidents = self._tamper.update(picture.frame, result.detections, picture.time_s)
        result.detections = self._rules.unmasked(result.detections)
        moment = self._rules.follow(result.detections, picture.time_s)
        self._gear.update(moment, picture.frame)
        incidents += self._rules.judge(moment)
        result.zones, result.impaired = self._rules.zone_states() or None, self._tamper.impairment
        for incident in incidents:
            incident.frame = result.frame
        return Raised(result.time, incidents, self._picture_of(incidents, searched, moment)) if incidents else None

    def _lay_out(self, size: Size) -> None:
        self._rules, self._gear, self._armed_second = Rules(self._spec, size), GearCheck(self._network), -1

    def _arm(self, now: datetime) -> None:
        if (second := math.floor(now.timestamp())) != self._armed_second:
            self._armed_second = second
            if (armed := self._rules.arm(now, self._site())) != self._focused:
                self._focused = armed
                self._focus([np.array(zone.polygon) for zone in armed])

    def _picture_of(self, incidents: list[EventDetails], searched: SearchedPicture, moment: Moment) -> bytes:
        picture, result, _ = searched
        shapes: list[Zone | Line] = [zone for zone in self._spec.zones if any(zone.name == i.zone for i in incidents)]
        shapes += [line for line in self._spec.lines if any(line.name == i.line for i in incidents)]
        hidden = _boxes_of_people(searched, moment) if self._site().blur_heads else np.empty((0, 4))
        return evidence(picture.frame, shapes, _subjects(incidents, result, moment), hidden)


def _subjects(incidents: list[EventDetails], result: FrameResult, moment: Moment) -> list[Detection]:
    """Only those concerned are boxed, so that nobody else seems accused."""
    if any(incident.type is EventType.CROWDING for incident in incidents):
        return [each for each in result.detections if each.label == PERSON]
    concerned = {incident.track_id for incident in incidents}
    return [each.detection.model_copy(update={"track_id": each.id}) for each in moment.visible if each.id in concerned]


def _boxes_of_people(searched: SearchedPicture, moment: Moment) -> Doubles:
    """Masked and doubtful people too, and the place where anyone has just been lost."""
    found = searched.found.detections.above(_BLUR_SCORE)
    sides = (found.boxes_xyxy[:, 2:] - found.boxes_xyxy[:, :2]) / (searched.result.width, searched.result.height)
    is_credible = (found.scores >= DEFAULT_MIN_SCORE) | (sides.prod(axis=1) <= _LARGEST_DOUBTFUL)
    boxes = found.boxes_xyxy[is_credible & (found.labels != "vehicle")]
    return np.concatenate([boxes, np.reshape([person.detection.box for person in moment.gone], (-1, 4))])
