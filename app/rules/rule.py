"""What the engine asks of a rule."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from app.domain.events import EventDetails
from app.domain.results import Detection, ZoneState
from app.domain.shapes import Line, Zone
from app.rules.objects import Moment


class Outcome(NamedTuple):
    """`zone` is for the frame's result. `subjects` are what its events' picture must show besides their tracks."""

    events: list[EventDetails]
    zone: ZoneState | None = None
    subjects: Sequence[Detection] = ()


class Rule(Protocol):
    """One kind of judgement on one shape.

    It is built again from its saved `state` after an edit, a change of frame size and a hand-over. So all that it
    remembers belongs there.
    """

    @property
    def state(self) -> BaseModel: ...

    @property
    def shape(self) -> Zone | Line: ...

    def update(self, moment: Moment, armed: bool) -> Outcome: ...

    def endings(self) -> list[EventDetails]:
        """The events that it owes if it is never updated again."""
