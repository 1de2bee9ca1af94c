"""Posts each event as JSON, signed as the Standard Webhooks specification says."""

import base64
import hmac
import time
from functools import partial

import httpx

from app.delivery.http import call, new_client
from app.delivery.outbox import Outbox
from app.domain.destinations import SECRET_PREFIX, Destination
from app.domain.events import Event


async def deliver_by_webhook(outbox: Outbox) -> None:
    destination = outbox.destination
    login = destination.username or "", destination.password or ""
    async with await new_client(login if any(login) else None) as client:
        await outbox.drain(partial(_post, client, destination))


async def _post(client: httpx.AsyncClient, destination: Destination, event: Event) -> None:
    body = event.to_json().encode()
    headers = destination.headers | _signed_headers(destination, event.id, body)
    await call(client, destination.url, destination.secrets(), body, headers)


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
