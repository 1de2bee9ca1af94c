"""Raises `camera_blind` for a camera that sends pictures in which nobody could be seen, and `camera_restored` after."""

from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import EventDetails, EventType
from app.domain.results import Impairment
from app.media.picture import Picture
from app.rules.stillness import StillnessCheck

BLIND_S = 5.0


class _State(BaseModel):
    """`blind_s` rises while the camera is blind and falls while it sees, so that a flicker raises one event."""

    raised: bool = False
    blind_s: float = 0.0
    stillness: Impairment | None = None


class BlindnessCheck:
    def __init__(self, saved: Saved) -> None:
        self.impairment: Impairment | None = None
        self._state = _State.model_validate(saved)
        self._stillness = StillnessCheck(self._state.stillness)

    def save(self) -> Saved:
        return self._state.model_dump(mode="json")

    def update(self, picture: Picture, tamper: Impairment | None, time_s: float, step_s: float) -> list[EventDetails]:
        """`tamper` is the tamper check's impairment. A covered or moved camera has had its event from there."""
        state = self._state
        self._stillness.update(picture, time_s)
        state.stillness = self._stillness.verdict
        self.impairment = tamper or state.stillness or ("damaged" if picture.damaged else None)
        if tamper in ("covered", "moved"):
            return []
        state.blind_s = min(max(state.blind_s + (step_s if self.impairment else -step_s), 0), BLIND_S)
        if state.blind_s == BLIND_S and not state.raised:
            state.raised = True
            return [EventDetails(type=EventType.CAMERA_BLIND, reason=self.impairment)]
        if state.blind_s == 0 and state.raised:
            state.raised = False
            return [EventDetails(type=EventType.CAMERA_RESTORED)]
        return []
