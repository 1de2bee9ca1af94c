"""Crossings of a line. One counts once the person is clear of the line, so swaying on it nets zero."""

from dataclasses import dataclass

from app.domain.events import EventDetails, EventType
from app.domain.geometry import Bearing, Segment, Size, passes_through, side_of
from app.domain.shapes import Line
from app.rules.objects import Moment, Person

CLEARANCE = 0.04  # heights
CLEAR_S = 0.25  # a box jumps for a frame when legs are hidden


@dataclass
class _Walk:
    bearing: Bearing
    net: int = 0  # steps through the line, inwards less outwards, that are not yet counted
    clear_s: float = 0.0


class LineRule:
    def __init__(self, line: Line, size: Size) -> None:
        self.line = line
        self._segment = Segment(line.points, size)
        self._walks: dict[Person, _Walk] = {}

    def update(self, moment: Moment, armed: bool) -> list[EventDetails]:
        """Someone who vanishes just past the line, as through a door, has crossed it."""
        settled = [(person, self._step(person, moment.step_s)) for person in moment.visible]
        settled += [(person, self._walks.pop(person).net) for person in moment.gone if person in self._walks]
        return [self._incident(person, net) for person, net in settled if net and armed and person.is_confirmed]

    def _step(self, person: Person, step_s: float) -> int:
        """The net crossing, if this step settles it."""
        bearing = self._segment.bearing(person.foot)
        walk = self._walks.get(person) or self._walks.setdefault(person, _Walk(bearing))
        if passes_through(walk.bearing, bearing):
            walk.net += side_of(bearing)
        is_clear = abs(bearing.across) >= CLEARANCE * person.height
        earlier_s = walk.clear_s if side_of(bearing) == side_of(walk.bearing) else 0
        walk.bearing, walk.clear_s = bearing, earlier_s + step_s if is_clear else 0
        if walk.clear_s < CLEAR_S:
            return 0
        net, walk.net = walk.net, 0
        return net

    def _incident(self, person: Person, net: int) -> EventDetails:
        return EventDetails(
            type=EventType.LINE_CROSSED, line=self.line.name, direction="in" if net > 0 else "out", track_id=person.id
        )
