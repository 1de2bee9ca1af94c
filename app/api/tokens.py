"""`/v1/tokens` and `/v1/session`."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.access import SESSION_S
from app.api.context import TheService
from app.api.credentials import COOKIE, credential_of, is_from_our_origin
from app.store.tokens import Role, Token

router = APIRouter(prefix="/v1", tags=["access"])


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=64, description="Who or what will use it")
    role: Role = Role.READ


class NewToken(Token):
    token: str = Field(description="The secret, which is never shown again")


class TokenList(BaseModel):
    tokens: list[Token]


class SignIn(BaseModel):
    token: Annotated[str, Field(max_length=1000, repr=False)]


@router.get("/tokens")
async def list_tokens(service: TheService) -> TokenList:
    return TokenList(tokens=service.access.tokens())


@router.post("/tokens", status_code=201)
async def create_token(wanted: TokenRequest, service: TheService) -> NewToken:
    token, secret = await service.access.create(wanted.name, wanted.role)
    return NewToken(**dict(token), token=secret)


@router.delete("/tokens/{token_id}", status_code=204, response_class=Response)
async def revoke_token(token_id: str, service: TheService) -> None:
    """The token's sessions and WebSockets end with it."""
    await service.access.revoke(token_id)


@router.post("/session")
async def sign_in(body: SignIn, request: Request, response: Response, service: TheService) -> Token:
    """Trade a token for a session cookie with the same role."""
    if not is_from_our_origin(request):
        raise HTTPException(403, "sign in from this service's own page")
    secret = body.token.strip()
    token = _required(service.access.by_token(secret))
    response.set_cookie(COOKIE, await service.access.sign_in(secret), SESSION_S, **_cookie_flags(request))
    return token


@router.get("/session")
async def read_session(request: Request, service: TheService) -> Token:
    """The caller's token and role."""
    return _required(credential_of(request).token(service.access))


@router.delete("/session", status_code=204, response_class=Response)
async def sign_out(request: Request, response: Response, service: TheService) -> None:
    await service.access.sign_out(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE, **_cookie_flags(request))


def _required(token: Token | None) -> Token:
    if token is None:
        raise HTTPException(401, "that is not a valid token", {"WWW-Authenticate": "Bearer"})
    return token


def _cookie_flags(request: Request) -> dict[str, Any]:
    return {"httponly": True, "samesite": "strict", "secure": request.url.scheme == "https"}
