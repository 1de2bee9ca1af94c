"""Who is in a zone, and the incidents that follow: one of each kind a visit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from app.domain.events import EventDetails, EventType
from app.domain.geometry import Outline, Size
from app.domain.shapes import Zone
from app.rules.objects import CONFIRM_S, Moment, Person
from detector.gear import Item, Wearing

LEAVE_MARGIN = 0.15  # heights beyond the outline
LEAVE_S = 0.5
LINGER_S = 5.0  # outside, but within the margin
CROWDED_S, UNCROWDED_S = 1.0, 5.0
COUNTED_S = 0.7  # after someone was last seen


@dataclass
class _Visit:
    inside_s: float = 0.0
    last_inside_s: float = 0.0
    last_near_s: float = 0.0
    raised_s: float | None = None
    loitered: bool = False
    accused: set[Item] = field(default_factory=set)


class ZoneRule:
    """People are counted whether or not the zone is armed."""

    def __init__(self, zone: Zone, size: Size) -> None:
        self.zone = zone
        self.people = 0
        self._outline = Outline(zone.polygon, size)
        self._visits: dict[Person, _Visit] = {}
        self._crowded = False
        self._agreed_s: float | None = None  # when the count last agreed with `_crowded`

    def update(self, moment: Moment, armed: bool) -> list[EventDetails]:
        leavers = [person for person in moment.visible if not self._stays(person, moment)] + moment.gone
        ended = [(person, self._visits.pop(person)) for person in leavers if person in self._visits]
        present = {person: visit for person, visit in self._visits.items() if visit.inside_s >= CONFIRM_S}
        self.people = sum(moment.time_s - person.seen_s <= COUNTED_S for person in present)
        if not armed:
            self._stand_down(moment)
            return []
        incidents = [
            self._incident(
                EventType.ZONE_LEFT, person, duration_s=round(max(visit.last_inside_s - visit.raised_s, 0), 1)
            )
            for person, visit in ended
            if visit.raised_s is not None
        ]
        for person, visit in present.items():
            if visit.last_inside_s == moment.time_s:
                incidents += self._judge(person, visit, moment.time_s)
        return incidents + self._judge_crowd(moment.time_s)

    def _stays(self, person: Person, moment: Moment) -> bool:
        depth, now_s = self._outline.depth(person.foot), moment.time_s
        if depth >= 0:
            visit = self._visits.get(person) or self._visits.setdefault(person, _Visit())
            visit.inside_s += moment.step_s
            visit.last_inside_s = visit.last_near_s = now_s
            return True
        if person not in self._visits:
            return False
        visit = self._visits[person]
        if depth > -LEAVE_MARGIN * person.height:
            visit.last_near_s = now_s
        return now_s - visit.last_near_s < LEAVE_S and now_s - visit.last_inside_s < LINGER_S

    def _stand_down(self, moment: Moment) -> None:
        """Forget what was raised, so that whoever is inside when the zone arms raises it."""
        for visit in self._visits.values():
            visit.raised_s, visit.loitered, visit.accused = None, False, set()
        self._crowded, self._agreed_s = False, moment.time_s

    def _judge(self, person: Person, visit: _Visit, now_s: float) -> Iterator[EventDetails]:
        if visit.raised_s is None:
            visit.raised_s = now_s
            yield self._incident(EventType.ZONE_ENTERED, person)
        if self.zone.loiter_s and not visit.loitered and now_s - visit.raised_s >= self.zone.loiter_s:
            visit.loitered = True
            yield self._incident(EventType.LOITERING, person, duration_s=round(now_s - visit.raised_s, 1))
        if missing := {item for item in self.zone.require if person.gear.get(item) is Wearing.NOT_WORN} - visit.accused:
            visit.accused |= missing
            yield self._incident(EventType.GEAR_MISSING, person, missing=sorted(missing))

    def _judge_crowd(self, now_s: float) -> list[EventDetails]:
        is_over = self.zone.max_people is not None and self.people > self.zone.max_people
        if is_over == self._crowded or self._agreed_s is None:
            self._agreed_s = now_s
        elif now_s - self._agreed_s >= (CROWDED_S if is_over else UNCROWDED_S):
            self._crowded, self._agreed_s = is_over, now_s
            if is_over:
                return [self._incident(EventType.CROWDING, None)]
        return []

    def _incident(self, kind: EventType, person: Person | None, **details: Any) -> EventDetails:
        track_id = person.id if person else None
        return EventDetails(type=kind, zone=self.zone.name, track_id=track_id, people=self.people, **details)
