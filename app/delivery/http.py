"""One request to an address that the user gave, over a connection that is kept for the next."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress

import httpx

from app.delivery.faults import DeliveryError, in_its_words, retry_after_s

TIMEOUT_S = 15.0
BODY_S = 1.0
BODY_BYTES = 64 * 1024
IDLE_S = 30.0  # a mobile router forgets an idle connection without a word


async def new_client(login: tuple[str, str] | None = None) -> httpx.AsyncClient:
    """Loading the certificate authorities takes long enough to delay other people's results."""
    options = {"Accept-Encoding": "identity"}
    limits = httpx.Limits(keepalive_expiry=IDLE_S)
    return await asyncio.to_thread(httpx.AsyncClient, auth=login, headers=options, timeout=None, limits=limits)


async def call(
    client: httpx.AsyncClient,
    url: str,
    secrets: Iterable[str],
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
) -> None:
    """POST the body, or GET if there is none. Raises DeliveryError unless the answer is a 2xx."""
    try:
        request = client.build_request("GET" if body is None else "POST", url, content=body, headers=headers)
        async with asyncio.timeout(TIMEOUT_S):
            reply = await client.send(request, stream=True)
    except TimeoutError:
        raise DeliveryError(f"no answer within {TIMEOUT_S:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DeliveryError(f"cannot reach it: {in_its_words(str(error), secrets) or type(error).__name__}") from None
    text, status = await _start_of_body(reply), reply.status_code
    if not reply.is_success:
        is_moved = httpx.codes.is_redirect(status)
        reason = "redirects are not followed, so give the final address" if is_moved else in_its_words(text, secrets)
        cause = ": ".join(filter(None, [f"it answered {status} {httpx.codes.get_reason_phrase(status)}", reason]))
        raise DeliveryError(cause, status, retry_after_s(reply.headers.get("retry-after")))


async def _start_of_body(reply: httpx.Response) -> str:
    """Reading it to its end frees the connection. One that is long or slow costs the connection instead."""
    body = b""
    try:
        with suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout(BODY_S):
                async for chunk in reply.aiter_raw():
                    if len(body := body + chunk) > BODY_BYTES:
                        break
    finally:
        await reply.aclose()
    return body[:BODY_BYTES].decode(errors="replace")
