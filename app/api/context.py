"""What a route can ask FastAPI for."""

from typing import Annotated, cast

from fastapi import Depends
from starlette.requests import HTTPConnection

from app.service import Service


async def _service(connection: HTTPConnection) -> Service:
    return cast(Service, connection.app.state.service)


TheService = Annotated[Service, Depends(_service)]
