"""What a stream's worker knows, as plain data from which another worker can carry on."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from app.domain.events import Cutoff, EventDetails
from tracking.memory import PipelineMemory

Saved = dict[str, Any]
"""A model of `app.rules`, dumped as JSON would hold it."""


class RuleMemory(BaseModel):
    """`endings` are the events that the rule owes if it is never run again."""

    state: Saved
    endings: list[EventDetails]

    def cut_off(self, reason: Cutoff) -> list[EventDetails]:
        return [each.model_copy(update={"reason": reason.value}) for each in self.endings]


class EngineMemory(BaseModel):
    """Its times are on the stream's own clock, which read `clock_s` at the last frame."""

    clock_s: float = 0.0
    objects: list[Saved] = []
    view: Saved = {}
    blindness: Saved = {}
    rules: dict[str, RuleMemory] = {}


class Checkpoint(BaseModel):
    """Stored as JSON, with the states inside it: a new field needs a default, and any other change a new `format`."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    time: datetime | None = None  # of the last frame
    next_frame: int = 0  # of a recording in which every frame is searched
    pipeline: PipelineMemory = PipelineMemory()
    engine: EngineMemory = EngineMemory()

    @property
    def has_visits(self) -> bool:
        return any(rule.endings for rule in self.engine.rules.values())

    def cut_off(self, reason: Cutoff) -> list[EventDetails]:
        """The events that end its visits."""
        return [event for rule in self.engine.rules.values() for event in rule.cut_off(reason)]

    def afresh(self) -> Self:
        """For other pictures. Only the track numbers carry on."""
        return type(self)(pipeline=PipelineMemory(self.pipeline.next_track_id))
