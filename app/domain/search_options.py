"""The search options as users meet them: on the command line, in an upload's query and in a stream's spec.

`SearchOptions` declares their names, types and defaults. This module adds only the words that describe them.
"""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field, create_model, model_validator

from detector.options import SearchOptions

DESCRIPTIONS = {
    "search": "Particle windows, or the sliding-window baseline.",
    "budget": "Windows to score in each frame.",
    "min_height": "The smallest object to search for, in pixels.",
    "seed": "The same input and seed give the same output.",
    "early_jump": "Give up after a stage with no promise.",
    "adaptive": "Steer particles away from what is found.",
    "converge": "Stop once the particles have settled.",
    "brief": "Pre-filter a part model's windows by HOG-BRIEF.",
    "detect_every": "Search every Nth frame; track colours between.",
}


class _SearchFields(BaseModel):
    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.search_options()
        return self

    def search_options(self) -> SearchOptions:
        return SearchOptions(**{name: value for name, value in self if name in DESCRIPTIONS})


def _with_every_option_but(left_out: str) -> type[_SearchFields]:
    declared: dict[str, Any] = {
        each.name: (each.type, Field(default=each.default, description=DESCRIPTIONS[each.name]))
        for each in fields(SearchOptions)
        if each.name != left_out
    }
    return create_model("SearchFields", __base__=_SearchFields, **declared)


if TYPE_CHECKING:
    PhotoSearch = _SearchFields
    StreamSearch = _SearchFields
else:
    PhotoSearch = _with_every_option_but("detect_every")
    StreamSearch = _with_every_option_but("seed")
