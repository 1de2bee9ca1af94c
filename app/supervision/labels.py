"""Checks that a stream's models find what its rules are for. Only a worker process can load a model to see."""

import asyncio
from typing import cast

from app.domain.results import PERSON
from app.domain.streams import StreamSpec
from app.errors import UnavailableError
from app.protocol.messages import ListLabels
from app.supervision.supervisor import Supervisor
from detector.catalog import DEFAULT_MODEL

WAIT_LIMIT_S = 30.0


async def check_labels(spec: StreamSpec, supervisor: Supervisor) -> None:
    """The default model finds people, so the usual stream does not wait for a worker."""
    if spec.rule_labels <= ({PERSON} if DEFAULT_MODEL in spec.models else set()):
        return
    try:
        async with asyncio.timeout(WAIT_LIMIT_S):
            found = await (await supervisor.process_where()).ask(ListLabels(spec.models))
    except TimeoutError:
        raise UnavailableError("no worker process could load the stream's models in time") from None
    spec.check_labels(cast(set[str], found))
