"""What requests that change something have in common: their bodies, and `If-Match`."""

from typing import Annotated, Any

from fastapi import Depends, Header, Response
from pydantic import BaseModel, model_validator

from app.domain.revisions import Expected


def ignoring_read_only(view: type[BaseModel], spec: type[BaseModel]) -> Any:
    """A validator that drops the fields which only `view` has, so that a read can be edited and sent back."""
    read_only = view.model_fields.keys() - spec.model_fields.keys()

    def drop(body: object) -> object:
        return {key: body[key] for key in body if key not in read_only} if isinstance(body, dict) else body

    return model_validator(mode="before")(drop)


async def _expected(
    if_match: Annotated[str | None, Header(description="The `ETag` of a read. A stale one gets 412")] = None,
) -> Expected:
    """A proxy that compresses replies marks their tags as weak, and a shell drops their quotes. Both are taken."""
    if if_match is None or if_match.strip() == "*":
        return None
    return frozenset(each.strip().removeprefix("W/").strip('"') for each in if_match.split(","))


IfMatch = Annotated[Expected, Depends(_expected)]


def tag(response: Response, revision: str) -> None:
    response.headers["ETag"] = f'"{revision}"'
