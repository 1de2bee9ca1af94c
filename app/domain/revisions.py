"""A revision names one version of something editable, so that a change which is based on an older one is refused."""

import hashlib
import secrets

from pydantic import BaseModel

from app.errors import StaleError

Expected = frozenset[str] | None
"""The revisions that a change may be applied to. None is any."""


def new_revision() -> str:
    """For what holds a password, which a digest would let a reader guess."""
    return secrets.token_hex(8)


def revision_of(model: BaseModel) -> str:
    return hashlib.sha256(model.model_dump_json().encode()).hexdigest()[:16]


def check_revision(current: str, expected: Expected) -> None:
    if expected is not None and current not in expected:
        raise StaleError("someone else has changed this since you read it: read it again, and repeat your change")
