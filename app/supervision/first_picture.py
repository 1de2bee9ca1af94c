"""Has a worker process open a source, to see whether it gives a picture."""

import asyncio
from typing import cast

from app.domain.sources import Source
from app.domain.view import View
from app.errors import UnavailableError
from app.protocol.messages import TakeFirstPicture
from app.protocol.preview import FirstPicture
from app.supervision.supervisor import Supervisor

WAIT_LIMIT_S = 45.0


async def first_picture(source: Source, view: View, max_width: int, supervisor: Supervisor) -> FirstPicture:
    """Raises `InputError` with what a stream's `error` would say."""
    try:
        async with asyncio.timeout(WAIT_LIMIT_S):
            process = await supervisor.process_where()
            return cast(FirstPicture, await process.ask(TakeFirstPicture(source, view, max_width)))
    except TimeoutError:
        raise UnavailableError("no worker process could open the source in time") from None
