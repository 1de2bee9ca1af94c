"""The addresses that the service calls: what kind each is, and how it is shown without its secrets."""

import re
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field

from app.domain.sources import MASK

SCHEMES = ("http", "https", "mqtt", "mqtts")  # any other is Apprise's
EMAIL_SCHEMES = ("mailto", "mailtos")

_HOST = re.compile(r"(?:[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*\.?|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")
_CHAT_ADDRESS = re.compile(
    r"https://(hooks\.slack(-gov)?\.com|((ptb|canary)\.)?discord(app)?\.com|ntfy\.sh|api\.telegram\.org"
    r"|chat\.googleapis\.com|[\w.-]+\.(logic\.azure\.com|api\.powerplatform\.com|webhook\.office\.com))(:443)?/",
    re.IGNORECASE,
)
# After any other scheme, what looks like a host may be a token.
_WITH_HOST = re.compile(
    r"((?:https?|ntfys?|mailtos?|gotifys?|jsons?|forms?)://)(?:[^/?]*@)?([\w.:\[\]-]+)/[^@?]+(\?.*)?"
)
_QUERY_VALUE = re.compile(r"([?&][^=&]*(?:pass|pw|token|secret|key|auth|sig|code)[^=&]*=)[^&]+", re.IGNORECASE)
_LONG_WORD = re.compile(r"(?<=[/=?])[^/=?&]{20,}")


def check_address(url: str) -> str:
    """Only Apprise can judge the rest of one of its own."""
    scheme, separator, rest = url.strip().partition("://")
    if not separator or not re.fullmatch(r"[A-Za-z][A-Za-z0-9+]*", scheme):
        raise ValueError(
            "start the address with https://, mqtt://, or a service's name, such as ntfys:// or mailtos://"
        )
    if not rest.isprintable():
        raise ValueError("the address contains an invisible character")
    url = f"{scheme.lower()}://{rest}"
    if scheme.lower() in SCHEMES:
        _check_own(url, rest)
    return url


def _check_own(url: str, rest: str) -> None:
    host = _HOST.match(rest)
    path = rest[host.end() :] if host else ""
    if not host or path[:1] not in ("", "/", "?") or not 0 < int(host[1] or 1) < 2**16 or "#" in path:
        raise ValueError("the address has no valid host and port; give a login as username and password")
    if " " in path:
        raise ValueError("the address contains a space")
    if url.startswith("mqtt") and path.strip("/"):
        raise ValueError("a broker's address has no path: give topic_prefix instead")
    urlsplit(url)  # refuses a malformed IPv6 address


def _check_http(url: str) -> str:
    if not url.strip().lower().startswith(("http://", "https://")):
        raise ValueError("start the address with https:// or http://")
    return check_address(url)


HttpUrl = Annotated[str, Field(max_length=2000, examples=["http://127.0.0.1:3001/ping"]), AfterValidator(_check_http)]


def scheme_of(url: str) -> str:
    return url.partition("://")[0]


def is_for_people(url: str) -> bool:
    """Whether it is one of Apprise's, or one that a chat service hands out."""
    return scheme_of(url) not in SCHEMES or _CHAT_ADDRESS.match(url) is not None


def only_host(url: str) -> str:
    known = _WITH_HOST.fullmatch(url)
    has_host = known and (scheme_of(url) in SCHEMES or re.search(r"[.:]", known[2]))
    return f"{known[1]}{known[2]}/{MASK}" if known and has_host else f"{scheme_of(url)}://{MASK}"


def masked(url: str) -> str:
    """A webhook's address keeps all but its long words and the values that are named like secrets."""
    if is_for_people(url):
        return only_host(url)
    start = len(scheme_of(url)) + 3 + len(urlsplit(url).netloc)
    return url[:start] + _LONG_WORD.sub(MASK, _QUERY_VALUE.sub(rf"\1{MASK}", url[start:]))


def words_of(url: str) -> set[str]:
    """Its parts, as typed and as decoded."""
    return {reading for word in re.split(r"[/:@?&=]", url) for reading in (word, unquote(word))}
