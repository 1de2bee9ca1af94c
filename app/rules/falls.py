"""Someone who lies still. It is raised once, until they have stood up again.

A detector doubts someone who lies, and more so with time. So a person who was once sure is followed at any score,
and one who is lost while lying still is taken to be there until the pixels of that place change.
"""

from collections.abc import Iterator

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import EventDetails, EventType
from app.domain.geometry import Box, Outline, Size, foot_of, overlap
from app.domain.results import PERSON, Detection
from app.domain.shapes import Zone
from app.rules.objects import MEMORY_S, Moment
from app.rules.rule import Outcome
from tracking.surroundings import Surroundings

UPRIGHT, LYING = 0.6, 0.8  # a box's width over its height: at most, and at least
STRETCHED = 0.7  # the least width of someone who lies, in standing heights; bending, kneeling and sitting take less
STOOD_S = SETTLED_S = 1.0
_HEIGHT_MEMORY_S = 2.0  # so that the shrinking box of someone who kneels is not taken for their height
_SAME_PLACE = 0.4  # intersection over union
_STIRRING = 0.1  # the changed share of their box
_LEAST_SCORE = 0.2  # of the box that begins a wait


class _Person(BaseModel):
    """Lengths are in heights of the frame."""

    standing: float | None = None
    upright_s: float = 0.0
    has_stirred: bool = False
    lies_at: Box | None = None
    still_s: float = 0.0
    unseen_s: float = 0.0
    raised: bool = False


class _People(BaseModel):
    by_track: dict[int, _Person] = {}


class FallRule:
    def __init__(self, zone: Zone, size: Size, saved: Saved) -> None:
        self.shape = zone
        self.state = _People.model_validate(saved)
        self._size = size
        self._outline = Outline(zone.polygon, size)
        self._settled: dict[int, Detection] = {}  # not saved: nobody watches the pixels during a hand-over

    def update(self, moment: Moment, armed: bool) -> Outcome:
        people = self.state.by_track
        for each in moment.visible([PERSON]):
            if each.id not in people and each.is_confirmed and each.has_scored(self.shape.min_score):
                people[each.id] = _Person()
        for person in people.values():
            person.unseen_s += moment.step_s
        down = []
        for found, person in self._follow(moment):
            is_inside = self._outline.depth(foot_of(found.box, self._size)) >= 0
            if armed and is_inside and not person.raised and person.still_s >= (self.shape.down_s or 0):
                person.raised = True
                down.append((found, person))
        patience_s = max(MEMORY_S, moment.step_s)
        self.state.by_track = {key: person for key, person in people.items() if person.unseen_s <= patience_s}
        return Outcome([self._event(found, person) for found, person in down], subjects=[found for found, _ in down])

    def endings(self) -> list[EventDetails]:
        return []

    def _follow(self, moment: Moment) -> Iterator[tuple[Detection, _Person]]:
        """Brings everyone who is in this frame up to date."""
        if not moment.surroundings:
            return
        settled, self._settled = self._settled, {}
        for track_id, found in (settled | {each.track_id or 0: each for each in moment.possible_people}).items():
            if (person := self.state.by_track.get(track_id)) and not moment.is_masked(found):
                person.unseen_s = 0.0
                self._watch(person, found, moment.surroundings, moment.step_s)
                if person.still_s >= SETTLED_S:
                    self._settled[track_id] = found
                yield found, person

    def _watch(self, person: _Person, found: Detection, surroundings: Surroundings, step_s: float) -> None:
        """Pixels say whether someone who lies has moved, since a doubtful box wavers on a still picture."""
        x1, y1, x2, y2 = (each / self._size[1] for each in found.box)
        is_upright = x2 - x1 <= UPRIGHT * (y2 - y1)
        is_stirring = (is_upright and not person.lies_at) or surroundings.changed_share(found.box) >= _STIRRING
        if not is_stirring and person.lies_at and overlap((x1, y1, x2, y2), person.lies_at) >= _SAME_PLACE:
            person.still_s += step_s
        elif is_upright:
            self._stand(person, found, step_s)
        else:
            person.upright_s, person.still_s, person.has_stirred = 0.0, 0.0, person.has_stirred or is_stirring
            person.lies_at = (x1, y1, x2, y2) if self._lies(person, found, surroundings) else None

    def _stand(self, person: _Person, found: Detection, step_s: float) -> None:
        height = (found.box[3] - found.box[1]) / self._size[1]
        earlier = max(person.standing or 0, height)
        person.standing = earlier + (height - earlier) * min(step_s / _HEIGHT_MEMORY_S, 1)
        person.upright_s, person.lies_at, person.still_s = person.upright_s + step_s, None, 0.0
        person.raised &= person.upright_s < STOOD_S

    def _lies(self, person: _Person, found: Detection, surroundings: Surroundings) -> bool:
        """A track may begin in mid-fall. It must then have moved, which a heap of clothes has not."""
        x1, y1, x2, y2 = found.box
        is_cut_off = y1 <= 0 or y2 >= self._size[1] - 1  # a head and shoulders are wide too
        if is_cut_off or found.score < _LEAST_SCORE or not (person.standing or person.has_stirred):
            return False
        standing = person.standing * self._size[1] if person.standing else surroundings.ground.scale(found.box).height
        return x2 - x1 >= max(LYING * (y2 - y1), STRETCHED * standing)

    def _event(self, found: Detection, person: _Person) -> EventDetails:
        return EventDetails(
            type=EventType.PERSON_DOWN,
            zone=self.shape.name,
            zone_id=self.shape.id,
            track_id=found.track_id,
            label=PERSON,
            duration_s=round(person.still_s, 1),
        )
