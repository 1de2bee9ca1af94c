"""Reads stored settings that this release may not understand, as after a downgrade."""

import json
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


class Salvaged(NamedTuple, Generic[M]):
    """`value` lacks the `unread` fields. It is None if it cannot do without them."""

    value: M | None
    unread: list[str]


def salvage(model: type[M], text: str) -> Salvaged[M]:
    """Text that is not JSON is damage, and raises ValueError."""
    try:
        return Salvaged(model.model_validate_json(text), [])
    except ValidationError as error:
        fields = json.loads(text)
        unread = {str(each["loc"][0]) if each["loc"] else "all" for each in error.errors()}
    try:
        rest = {name: value for name, value in fields.items() if name not in unread}
        return Salvaged(model.model_validate_json(json.dumps(rest)), sorted(unread))
    except (ValidationError, AttributeError):
        return Salvaged(None, sorted(unread))
