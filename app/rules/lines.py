"""Crossings of a line. One counts once the object is clear of the line, so swaying on it nets zero."""

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import EventDetails, EventType
from app.domain.geometry import XY, Bearing, Segment, Size, foot_of, passes_through, side_of
from app.domain.shapes import Line
from app.rules.objects import Moment, TrackedObject
from app.rules.rule import Outcome

CLEARANCE = 0.04  # heights
CLEAR_S = 0.25  # a box jumps for a frame when legs are hidden


class _Walk(BaseModel):
    bearing: Bearing
    net: int = 0  # steps through the line, inwards less outwards, that are not yet counted
    clear_s: float = 0.0


class _Walks(BaseModel):
    """Bearings hold only against the `points` that they were taken from."""

    points: tuple[XY, XY] | None = None
    by_track: dict[int, _Walk] = {}


class LineRule:
    def __init__(self, line: Line, size: Size, saved: Saved) -> None:
        walks = _Walks.model_validate(saved)
        self.shape = line
        self.state = walks if walks.points == line.points else _Walks(points=line.points)
        self._size = size
        self._segment = Segment(line.points, size)

    def update(self, moment: Moment, armed: bool) -> Outcome:
        """Someone who vanishes just past the line, as through a door, has crossed it."""
        walks = self.state.by_track
        for each in *moment.known.values(), *moment.gone:
            if each.lost_to == "moved":  # it was the picture that crossed the line
                walks.pop(each.id, None)
        settled = [(each, self._step(each, moment.step_s)) for each in moment.visible(self.shape.labels)]
        settled += [(each, walks.pop(each.id).net) for each in moment.gone if each.id in walks]
        credible = [(each, net) for each, net in settled if each.is_confirmed and each.has_scored(self.shape.min_score)]
        return Outcome([self._event(each, net) for each, net in credible if net and armed])

    def endings(self) -> list[EventDetails]:
        return []

    def _step(self, walker: TrackedObject, step_s: float) -> int:
        """The net crossing, if this step settles it."""
        bearing, walks = self._segment.bearing(foot_of(walker.detection.box, self._size)), self.state.by_track
        walk = walks.get(walker.id) or walks.setdefault(walker.id, _Walk(bearing=bearing))
        if passes_through(walk.bearing, bearing):
            walk.net += side_of(bearing)
        is_clear = abs(bearing.across) >= CLEARANCE * walker.height
        earlier_s = walk.clear_s if side_of(bearing) == side_of(walk.bearing) else 0
        walk.bearing, walk.clear_s = bearing, earlier_s + step_s if is_clear else 0
        if walk.clear_s < CLEAR_S:
            return 0
        net, walk.net = walk.net, 0
        return net

    def _event(self, walker: TrackedObject, net: int) -> EventDetails:
        return EventDetails(
            type=EventType.LINE_CROSSED,
            line=self.shape.name,
            line_id=self.shape.id,
            direction="in" if net > 0 else "out",
            track_id=walker.id,
            label=walker.label,
        )
