"""A camera's or a recorder's media profiles, each with the address of its stream."""

import asyncio
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import httpx

from app.domain.cameras import OfferedStream
from app.errors import InputError
from app.onvif.device import DEVICE, NOT_ONVIF, Device, FaultError, entry_point
from app.onvif.soap import find_all, text_at

SILENCE_S = 5.0
LIMIT_S = 30.0


class _Media(NamedTuple):
    """One version of the media service: what its two requests take, and what it calls a profile's encoder."""

    namespace: str
    for_profiles: str
    for_uri: str
    encoder: str


_MEDIA_2 = _Media(
    "http://www.onvif.org/ver20/media/wsdl", "<Type>All</Type>", "<Protocol>RTSP</Protocol>", "VideoEncoder"
)
_MEDIA_1 = _Media(
    "http://www.onvif.org/ver10/media/wsdl",
    "",
    '<StreamSetup xmlns:tt="http://www.onvif.org/ver10/schema"><tt:Stream>RTP-Unicast</tt:Stream>'
    "<tt:Transport><tt:Protocol>RTSP</tt:Protocol></tt:Transport></StreamSetup>",
    "VideoEncoderConfiguration",
)


async def list_streams(address: str, user: str, password: str) -> list[OfferedStream]:
    """In the camera's own order, which puts its main stream first."""
    entry = entry_point(address)
    # Cameras sign their own certificates, and lie behind no proxy.
    client = httpx.AsyncClient(
        verify=False, trust_env=False, timeout=SILENCE_S, headers={"Accept-Encoding": "identity"}
    )
    try:
        async with client, asyncio.timeout(LIMIT_S):
            return await _streams(Device(client, entry, user, password))
    except (TimeoutError, httpx.TimeoutException):
        raise InputError("address: timed out: the camera is unreachable, or does not answer") from None
    except httpx.ConnectError:
        raise InputError("address: unreachable: check the host and port, and that ONVIF is switched on") from None
    except (httpx.HTTPError, httpx.InvalidURL, KeyError, NotImplementedError):  # the last two: an unknown digest
        raise InputError(f"address: {NOT_ONVIF}") from None


async def _streams(device: Device) -> list[OfferedStream]:
    media, url = await _media_service(device)
    streams, cause = [], "address: the camera offers no video stream"
    for profile in find_all(await device.call(url, media.namespace, "GetProfiles", media.for_profiles), "Profiles"):
        token = f"<ProfileToken>{escape(profile.get('token', ''))}</ProfileToken>"
        for encoder in find_all(profile, media.encoder)[:1]:
            try:
                uri = text_at(await device.call(url, media.namespace, "GetStreamUri", media.for_uri + token), "Uri")
            except FaultError as fault:  # as for a recorder's empty channel
                cause = str(fault)
                continue
            if source := _on_host(uri, device.entry):
                streams.append(_described(source, profile, encoder))
    if not streams:
        raise InputError(cause)
    return streams


async def _media_service(device: Device) -> tuple[_Media, httpx.URL]:
    """Version 2 comes first, since version 1 cannot describe H.265. The oldest cameras have no `GetServices`."""
    with suppress(FaultError):
        reply = await device.call(device.entry, DEVICE, "GetServices", "<IncludeCapability>false</IncludeCapability>")
        listed = {text_at(each, "Namespace"): text_at(each, "XAddr") for each in find_all(reply, "Service")}
        for media in _MEDIA_2, _MEDIA_1:
            if media.namespace in listed:
                return media, device.service_at(listed[media.namespace])
    reply = await device.call(device.entry, DEVICE, "GetCapabilities", "<Category>Media</Category>")
    return _MEDIA_1, device.service_at(text_at(reply, "Media/XAddr"))


def _on_host(uri: str, entry: httpx.URL) -> str | None:
    """Without any login, and on the host that the user gave, which is the one that their password is meant for."""
    with suppress(ValueError):
        url, host = urlsplit(uri), f"[{entry.host}]" if ":" in entry.host else entry.host
        if url.scheme in ("rtsp", "rtsps"):
            return url._replace(netloc=f"{host}:{url.port}" if url.port else host).geturl()
    return None


def _described(source: str, profile: Element, encoder: Element) -> OfferedStream:
    sides = (text_at(encoder, f"Resolution/{side}") for side in ("Width", "Height"))
    width, height = (int(side) if side.isdecimal() and len(side) < 6 else None for side in sides)
    name = profile.findtext("{*}Name") or profile.get("token", "")
    return OfferedStream(
        name=name, source=source, codec=text_at(encoder, "Encoding") or None, width=width, height=height
    )
