"""How to search, as an upload's query and a stream's spec both say it."""

import math
from dataclasses import fields
from typing import Self

from pydantic import BaseModel, Field, model_validator

from app import limits
from app.errors import TooLargeError
from detector.frame import Frame
from detector.options import Search, SearchOptions


class SearchChoices(BaseModel):
    """null leaves a value to the model."""

    search: Search = "particles"
    budget: int | None = Field(default=None, description="Windows to score in a frame")
    min_height: float | None = Field(default=None, description="The smallest object to search for, in pixels")
    early_jump: bool | None = Field(default=None, description="Give up after a stage with no promise")
    adaptive: bool | None = Field(default=None, description="Steer particles away from what is found")
    converge: bool | None = Field(default=None, description="Stop once the particles have settled")
    brief: bool = Field(default=False, description="Pre-filter a part model's windows by HOG-BRIEF")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.search_options()
        return self

    def search_options(self) -> SearchOptions:
        """Also takes the fields of `SearchOptions` that a subclass adds."""
        names = {field.name for field in fields(SearchOptions)}
        return SearchOptions(**{name: value for name, value in self if name in names})


def check_min_height(min_height: float | None, frame: Frame) -> None:
    """Looking for small objects means enlarging the picture, in a process that holds other streams."""
    least = math.ceil(math.sqrt(frame.width * frame.height) / limits.SIDE_TO_MIN_HEIGHT)
    if min_height is not None and min_height < least:
        raise TooLargeError(f"min_height must be at least {least} for a {frame.width}x{frame.height} image")
