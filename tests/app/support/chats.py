"""Stand-ins for the chat services, which refuse what their documentation says they refuse.

They take the place of the transport of `requests`, so nothing leaves the process.
"""

import json
import re
from email import message_from_bytes
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import requests


class Chats:
    """`posts` holds the address and the fields of each request that was taken. A file's field is its bytes."""

    def __init__(self):
        self.posts, self.refusal = [], None

    def send(self, request, **_):
        address, fields = urlsplit(request.url), _fields(request)
        answer = next(each for host, each in _SERVICES.items() if address.hostname.endswith(host))
        status, body = self.refusal or answer(address, fields)
        if status < 300:
            self.posts.append((request.url, fields))
        reply = requests.Response()
        reply.status_code, reply.raw, reply.request, reply.url = status, BytesIO(body.encode()), request, request.url
        return reply


def _fields(request):
    kind, body = request.headers.get("Content-Type", ""), request.body or b""
    body = body.encode() if isinstance(body, str) else body
    if kind.startswith("multipart/"):
        parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
        return {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}
    if body.startswith(b"{"):
        return json.loads(body)
    return dict(parse_qsl(urlsplit(request.url).query)) | dict(request.headers) | {"file": body}


def _slack(address, fields):
    if not re.fullmatch(r"/services/T\w+/B\w+/\w+", address.path):
        return 404, "no_service"
    return (200, "ok") if any(map(fields.get, ("text", "blocks", "attachments"))) else (400, "no_text")


def _discord(address, fields):
    if not re.fullmatch(r"/api/webhooks/\d+/[\w-]+", address.path):
        return 404, '{"message": "Unknown Webhook", "code": 10015}'
    if len(fields.get("content", "")) > 2000:
        return 400, '{"message": "Invalid Form Body", "code": 50035}'
    has_content = any(value for name, value in fields.items() if name.startswith(("content", "embeds", "file")))
    return (204, "") if has_content else (400, '{"message": "Cannot send an empty message", "code": 50006}')


def _telegram(address, fields):
    method = re.fullmatch(r"/bot\d+:[\w-]+/(sendMessage|sendPhoto)", address.path)
    if not method or "chat_id" not in fields or {"sendMessage": "text", "sendPhoto": "photo"}[method[1]] not in fields:
        return 400, '{"ok": false, "error_code": 400, "description": "Bad Request"}'
    if len(fields.get("text", "")) > 4096 or len(fields.get("caption", "")) > 1024:
        return 400, '{"ok": false, "error_code": 400, "description": "Bad Request: too long"}'
    return 200, '{"ok": true, "result": {}}'


def _teams(address, fields):
    start = r"/powerautomate/automations/direct(/cu/\d+)?" * address.hostname.endswith(".powerplatform.com")
    if not re.fullmatch(rf"{start}/workflows/\w+/triggers/manual/paths/invoke/?", address.path):
        return 404, ""
    if "api-version" not in dict(parse_qsl(address.query)):
        return 400, '{"error": {"code": "MissingApiVersionParameter"}}'
    if "sig" not in dict(parse_qsl(address.query)):
        return 401, '{"error": {"code": "DirectApiAuthorizationRequired"}}'
    kinds = [each["contentType"] for each in fields.get("attachments", [])]
    return (202, "") if fields.get("type") == "message" and kinds == [_CARD] else (400, "")


def _ntfy(address, fields):
    return (200, "{}") if address.path.strip("/") or "topic" in fields else (400, "{}")


_CARD = "application/vnd.microsoft.card.adaptive"
_SERVICES = {
    "hooks.slack.com": _slack,
    "discord.com": _discord,
    "api.telegram.org": _telegram,
    ".logic.azure.com": _teams,
    ".api.powerplatform.com": _teams,
    "ntfy.sh": _ntfy,
}
