"""Posts each event as JSON, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import time
from functools import partial

import httpx

from app.delivery.outbox import DeliveryError, Outbox
from app.domain.destinations import SECRET_PREFIX, Destination
from app.domain.events import Event

TIMEOUT_S = 15.0


async def deliver_by_webhook(outbox: Outbox) -> None:
    destination = outbox.destination
    login = (destination.username, destination.password or "") if destination.username else None
    # Loading the certificate authorities takes long enough to delay other people's results.
    client = await asyncio.to_thread(httpx.AsyncClient, auth=login, timeout=None)
    async with client:
        await outbox.drain(partial(_post, client, destination))


async def _post(client: httpx.AsyncClient, destination: Destination, event: Event) -> None:
    body = event.to_json().encode()
    headers = _signed_headers(destination, event.id, body)
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            client.stream("POST", destination.url, content=body, headers=headers) as reply,
        ):
            status = reply.status_code  # the body is never read, so its size does not matter
    except TimeoutError:
        raise DeliveryError(f"no answer within {TIMEOUT_S:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DeliveryError(f"cannot reach it: {str(error) or type(error).__name__}") from None
    if not httpx.codes.is_success(status):
        advice = ": redirects are not followed, so give the final address" if httpx.codes.is_redirect(status) else ""
        raise DeliveryError(f"it answered {status} {httpx.codes.get_reason_phrase(status)}{advice}")


def _signed_headers(destination: Destination, event_id: int, body: bytes) -> dict[str, str]:
    message_id, timestamp = f"mspw_{destination.identity}_{event_id}", str(int(time.time()))
    key = base64.b64decode(destination.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
