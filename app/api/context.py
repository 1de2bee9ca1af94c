"""What a route can ask FastAPI for."""

from typing import Annotated, cast

from fastapi import Depends
from starlette.requests import HTTPConnection

from app.service import Service
from app.store.tokens import Token


async def _service(connection: HTTPConnection) -> Service:
    return cast(Service, connection.app.state.service)


async def _caller(connection: HTTPConnection) -> Token:
    """The token that the guard accepted."""
    return cast(Token, connection.state.token)


TheCaller = Annotated[Token, Depends(_caller)]
TheService = Annotated[Service, Depends(_service)]
