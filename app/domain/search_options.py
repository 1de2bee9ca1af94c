"""How to search, as an upload's query and a stream's spec both say it."""

from dataclasses import fields
from typing import Self

from pydantic import BaseModel, Field, model_validator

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
