"""Requests to one camera's ONVIF services, with its login."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import Element

import httpx

from app import limits
from app.errors import InputError
from app.onvif.soap import envelope, find_all, parse, text_at, username_token

DEVICE = "http://www.onvif.org/ver10/device/wsdl"
ENTRY_PATH = "/onvif/device_service"
REPLY_BYTES = 4 * limits.MIB

REFUSED = "wrong user name or password for ONVIF; some cameras keep a separate list of ONVIF users"
NOT_ONVIF = "it does not answer as an ONVIF camera: switch ONVIF on in its settings, and check the port"
_REFUSALS = {"NotAuthorized", "FailedAuthentication", "InvalidSecurity"}


class FaultError(InputError):
    """The camera speaks ONVIF, and declines this request."""


def entry_point(typed: str) -> httpx.URL:
    """From a host, the address of a camera's web page, or that of its device service."""
    typed = typed.strip()
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
        if url.scheme in ("http", "https") and url.host and not url.userinfo and 0 <= (url.port or 0) < 2**16:
            return url if "onvif" in url.path.lower() else url.join(ENTRY_PATH)
    raise InputError("address: give the camera's host, such as 192.168.1.20 or 192.168.1.20:8000, with no login")


class Device:
    """The login goes by HTTP digest, or as a UsernameToken to a camera that refuses that (Core, section 5.9)."""

    def __init__(self, client: httpx.AsyncClient, entry: httpx.URL, user: str, password: str) -> None:
        self.entry = entry
        self._client = client
        self._login = user, password
        self._digest = httpx.DigestAuth(user, password)
        self._clock_ahead: timedelta | None = None  # known once tokens are in use

    def service_at(self, listed: str) -> httpx.URL:
        """Only the user's host is ever called. A camera behind a router lists one that cannot be reached anyway."""
        url = httpx.URL(listed)
        return url if url.host == self.entry.host else self.entry.copy_with(raw_path=url.raw_path)

    async def call(self, url: httpx.URL, service: str, operation: str, arguments: str = "") -> Element:
        """The operation's response element. `service` is its namespace."""
        reply = await self._post_with_login(url, service, operation, arguments)
        if reply is None and self._clock_ahead is None and self._login[0]:
            self._clock_ahead = await self._read_clock()
            reply = await self._post_with_login(url, service, operation, arguments)
        if reply is None:
            raise InputError(f"password: {REFUSED if self._login[0] else 'the camera needs a user name and password'}")
        if responses := find_all(reply, f"Body/{operation}Response"):
            return responses[0]
        if find_all(reply, "Body/Fault"):
            reason = " ".join(text_at(reply, "Reason/Text").split())[:200] or "it gives no reason"
            raise FaultError(f"address: the camera declines {operation}: {reason}")
        raise InputError(f"address: {NOT_ONVIF}")

    async def _post_with_login(self, url: httpx.URL, service: str, operation: str, arguments: str) -> Element | None:
        """None if the login is refused."""
        token = "" if self._clock_ahead is None else username_token(*self._login, datetime.now(UTC) + self._clock_ahead)
        digest = self._digest if self._login[0] and not token else None
        status, reply = await self._post(url, service, operation, arguments, token, digest)
        codes = {(code.text or "").strip().rpartition(":")[2] for code in find_all(reply, "Subcode/Value")}
        return None if status == httpx.codes.UNAUTHORIZED or codes & _REFUSALS else reply

    async def _post(
        self,
        url: httpx.URL,
        service: str,
        operation: str,
        arguments: str = "",
        token: str = "",
        digest: httpx.Auth | None = None,
    ) -> tuple[int, Element]:
        message = envelope(f'<{operation} xmlns="{service}">{arguments}</{operation}>', token)
        headers = {"Content-Type": f'application/soap+xml; charset=utf-8; action="{service}/{operation}"'}
        async with self._client.stream("POST", url, content=message, headers=headers, auth=digest) as response:
            data = bytearray()
            async for chunk in response.aiter_raw():
                data += chunk
                if len(data) > REPLY_BYTES:
                    raise InputError(f"address: {NOT_ONVIF}")
        return response.status_code, parse(bytes(data))

    async def _read_clock(self) -> timedelta:
        """A camera refuses a token whose time differs from its own, and many have never had their clocks set."""
        _, reply = await self._post(self.entry, DEVICE, "GetSystemDateAndTime")
        parts = "Date/Year", "Date/Month", "Date/Day", "Time/Hour", "Time/Minute", "Time/Second"
        try:
            year, month, day, hour, minute, second = (int(text_at(reply, f"UTCDateTime/{part}")) for part in parts)
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC) - datetime.now(UTC)
        except (ValueError, OverflowError):
            return timedelta()
