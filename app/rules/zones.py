"""Who is in a zone, and the events that follow. Each kind is raised once in a visit."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import Cutoff, EventDetails, EventType
from app.domain.geometry import Outline, Size, foot_of
from app.domain.results import ZoneState
from app.domain.shapes import Zone
from app.rules.objects import CONFIRM_S, Moment, TrackedObject
from app.rules.rule import Outcome
from detector.gear import Item, Wearing

LEAVE_MARGIN = 0.15  # heights beyond the outline
LEAVE_S = 0.5
LINGER_S = 5.0  # outside, but within the margin
CROWDED_S, UNCROWDED_S = 1.0, 5.0
COUNTED_S = 0.7  # after someone was last seen


class _Visit(BaseModel):
    track_id: int
    label: str
    inside_s: float = 0.0
    last_inside_s: float = 0.0
    last_near_s: float = 0.0
    raised_s: float | None = None
    loitered: bool = False
    accused: set[Item] = set()


class _Visits(BaseModel):
    by_track: dict[int, _Visit] = {}
    crowded: bool = False
    agreed_s: float | None = None  # when the count last agreed with `crowded`


class ZoneRule:
    """Objects are counted whether or not the zone is armed."""

    def __init__(self, zone: Zone, size: Size, saved: Saved) -> None:
        self.shape = zone
        self.state = _Visits.model_validate(saved)
        self._size = size
        self._outline = Outline(zone.polygon, size)
        self._count = 0

    def update(self, moment: Moment, armed: bool) -> Outcome:
        ended = self._end_visits(moment)
        present = [
            visit
            for visit in self.state.by_track.values()
            if visit.inside_s >= CONFIRM_S and moment.known[visit.track_id].has_scored(self.shape.min_score)
        ]
        self._count = sum(moment.known[visit.track_id].unseen_s <= COUNTED_S for visit in present)
        # A camera that has lost sight does not know how many are left.
        events = [self._left(visit, None if reason else self._count, reason) for visit, reason in ended]
        if armed:
            for visit in present:
                if (visitor := moment.known[visit.track_id]).misses == 0 and visit.last_inside_s == moment.time_s:
                    events += self._judge(visitor, visit, moment.time_s)
            events += self._judge_crowd(moment.time_s)
        else:
            events += self._stand_down(moment.time_s)
        return Outcome(events, ZoneState(name=self.shape.name, people=self._count, armed=armed))

    def endings(self) -> list[EventDetails]:
        return [self._left(visit, None, None) for visit in self._announced()]

    def _announced(self) -> list[_Visit]:
        return [visit for visit in self.state.by_track.values() if visit.raised_s is not None]

    def _end_visits(self, moment: Moment) -> list[tuple[_Visit, str | None]]:
        """The announced visits that end now, each with the reason if nobody was seen to leave."""
        visits, labels = self.state.by_track, self.shape.labels
        reasons: dict[int, str | None] = {key: Cutoff.REMOVED for key in visits if visits[key].label not in labels}
        reasons |= {each.id: None for each in moment.visible(labels) if not self._stays(each, moment)}
        reasons |= {each.id: each.lost_to for each in moment.gone}
        ended = [(visits.pop(track_id), reason) for track_id, reason in reasons.items() if track_id in visits]
        return [(visit, reason) for visit, reason in ended if visit.raised_s is not None]

    def _stays(self, visitor: TrackedObject, moment: Moment) -> bool:
        depth, now_s = self._outline.depth(foot_of(visitor.detection.box, self._size)), moment.time_s
        visit = self.state.by_track.get(visitor.id)
        if depth >= 0:
            visit = self.state.by_track[visitor.id] = visit or _Visit(track_id=visitor.id, label=visitor.label)
            visit.inside_s += moment.step_s
            visit.last_inside_s = visit.last_near_s = now_s
            return True
        if not visit:
            return False
        if depth > -LEAVE_MARGIN * visitor.height:
            visit.last_near_s = now_s
        return now_s - visit.last_near_s < LEAVE_S and now_s - visit.last_inside_s < LINGER_S

    def _stand_down(self, now_s: float) -> list[EventDetails]:
        """End what was announced, so that whoever is inside when the zone arms raises it."""
        events = [self._left(visit, self._count, Cutoff.DISARMED) for visit in self._announced()]
        for visit in self._announced():
            visit.raised_s, visit.loitered, visit.accused = None, False, set()
        self.state.crowded, self.state.agreed_s = False, now_s
        return events

    def _judge(self, visitor: TrackedObject, visit: _Visit, now_s: float) -> Iterator[EventDetails]:
        zone = self.shape
        if visit.raised_s is None:
            if visit.inside_s < (zone.dwell_s or 0):
                return
            visit.raised_s = now_s - (zone.dwell_s or 0)  # the wait is part of the stay
            yield self._event(EventType.ZONE_ENTERED, visit, self._count)
        if zone.loiter_s and not visit.loitered and now_s - visit.raised_s >= zone.loiter_s:
            visit.loitered = True
            yield self._event(EventType.LOITERING, visit, self._count, duration_s=round(now_s - visit.raised_s, 1))
        if missing := {item for item in zone.require if visitor.gear.get(item) is Wearing.NOT_WORN} - visit.accused:
            visit.accused |= missing
            yield self._event(EventType.GEAR_MISSING, visit, self._count, missing=sorted(missing))

    def _judge_crowd(self, now_s: float) -> list[EventDetails]:
        state, is_over = self.state, self.shape.max_people is not None and self._count > self.shape.max_people
        if is_over == state.crowded or state.agreed_s is None:
            state.agreed_s = now_s
        elif now_s - state.agreed_s >= (CROWDED_S if is_over else UNCROWDED_S):
            state.crowded, state.agreed_s = is_over, now_s
            if is_over:
                return [self._event(EventType.CROWDING, None, self._count)]
        return []

    def _left(self, visit: _Visit, count: int | None, reason: str | None) -> EventDetails:
        duration_s = round(max(visit.last_inside_s - (visit.raised_s or 0), 0), 1)
        return self._event(EventType.ZONE_LEFT, visit, count, duration_s=duration_s, reason=reason)

    def _event(self, kind: EventType, visit: _Visit | None, count: int | None, **details: Any) -> EventDetails:
        if visit:
            details |= {"track_id": visit.track_id, "label": visit.label}
        return EventDetails(type=kind, zone=self.shape.name, zone_id=self.shape.id, people=count, **details)
