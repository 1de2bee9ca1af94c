"""The record of one searched frame, as the command line prints it and the API returns it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from detector.gear import Wearing

DEFAULT_MIN_SCORE = 0.5
PERSON = "person"  # the label of head counts, and of a zone or a line that names no other

Impairment = Literal["covered", "moved", "dark", "frozen", "no_signal", "damaged"]


class Detection(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str
    score: float
    box: tuple[float, float, float, float] = Field(description="x1, y1, x2, y2 in pixels of the upright picture")
    track_id: int | None = None
    helmet: Wearing | None = Field(default=None, description="For people in streams, and in photos with `gear`")
    vest: Wearing | None = None


class ZoneState(BaseModel):
    name: str
    people: int = Field(description="Objects inside that have one of the zone's labels")
    armed: bool


class FrameResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    source: str
    frame: int
    width: int
    height: int
    windows: int = Field(description="How many windows the search scored")
    cpu_ms: float = Field(description="CPU time from decoded frame to final boxes")
    detections: list[Detection]
    time: datetime | None = Field(default=None, description="When a stream's frame arrived (UTC)")
    zones: list[ZoneState] | None = None
    impaired: Impairment | None = Field(default=None, description="Why a stream's camera is not watching its scene")
    seeks_people: bool = Field(default=True, exclude=True)

    @property
    def people(self) -> int | None:
        """None when the camera cannot tell, or no model looked for them."""
        if self.impaired or not self.seeks_people:
            return None
        return sum(found.label == PERSON for found in self.detections)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)
