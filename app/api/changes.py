"""The bodies of PATCH requests."""

from typing import Any

from pydantic import BaseModel, model_validator


def ignoring_read_only(view: type[BaseModel], spec: type[BaseModel]) -> Any:
    """A validator that drops the fields which only `view` has, so that a read can be edited and sent back."""
    read_only = view.model_fields.keys() - spec.model_fields.keys()

    def drop(body: object) -> object:
        return {key: body[key] for key in body if key not in read_only} if isinstance(body, dict) else body

    return model_validator(mode="before")(drop)
