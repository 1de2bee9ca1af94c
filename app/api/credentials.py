"""Finding out who is calling."""

from dataclasses import dataclass, field
from typing import cast

from starlette.requests import HTTPConnection

from app.access import Access
from app.store.tokens import Token

COOKIE = "mspw_session"


@dataclass(frozen=True)
class Credential:
    """`subprotocol` is what a WebSocket must agree to, since browsers insist on one of those they offered."""

    secret: str = field(repr=False)
    is_cookie: bool = False
    subprotocol: str | None = field(default=None, repr=False)

    def token(self, access: Access) -> Token | None:
        return access.by_session(self.secret) if self.is_cookie else access.by_token(self.secret)


def find_credential(connection: HTTPConnection, access: Access) -> Credential:
    """A bearer token, a token offered as a WebSocket subprotocol, or the session cookie. It may not be valid."""
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return Credential(secret.strip())
    offered: list[str] = connection.scope.get("subprotocols", [])
    for protocol in offered:
        if access.by_token(protocol):
            return Credential(protocol, subprotocol="bearer" if "bearer" in offered else protocol)
    return Credential(connection.cookies.get(COOKIE, ""), is_cookie=True)


def credential_of(connection: HTTPConnection) -> Credential:
    """The credential that the guard accepted."""
    return cast(Credential, connection.state.credential)


def is_from_our_origin(connection: HTTPConnection) -> bool:
    """Whether a browser made this request for one of our own pages. SameSite alone admits other ports of this host."""
    headers = connection.headers
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return False
    # Browsers send no Sec-Fetch-Site over plain HTTP, and no Origin with a GET.
    page = headers.get("origin") or headers.get("referer")
    return page is None or page.lower().split("/")[2:3] == [headers.get("host", "").lower()]
