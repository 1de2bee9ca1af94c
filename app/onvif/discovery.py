"""WS-Discovery (April 2005), as section 7 of the ONVIF Core Specification uses it. IPv4 only."""

import asyncio
import socket
import struct
import uuid
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from app.domain.cameras import FoundCamera
from app.onvif.soap import envelope, parse, text_at

GROUP = "239.255.255.250", 3702
# A datagram may be lost, and a device waits up to 0.5 s before it answers.
ROUNDS = 2
ROUND_S = 0.75
MOST_FOUND = 256

_SCOPE = "onvif://www.onvif.org/"
# Today's type, and that of ONVIF 1, which is the only one that many cameras answer to.
_TYPES = {
    "tds:Device": 'xmlns:tds="http://www.onvif.org/ver10/device/wsdl"',
    "dn:NetworkVideoTransmitter": 'xmlns:dn="http://www.onvif.org/ver10/network/wsdl"',
}


async def discover() -> list[FoundCamera]:
    """Those that answer on any network that this machine is on, in order of their IP addresses."""
    probes = {f"urn:uuid:{uuid.uuid4()}": kind for kind in _TYPES}
    found: dict[str, FoundCamera] = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        for _ in range(ROUNDS):
            for message_id, kind in probes.items():
                _send_on_every_interface(udp, _probe(message_id, kind))
            with suppress(TimeoutError):
                async with asyncio.timeout(ROUND_S):
                    while len(found) < MOST_FOUND:
                        data, (sender, _) = await asyncio.get_running_loop().sock_recvfrom(udp, 2**16)
                        if camera := read_match(data, sender, set(probes)):
                            found[camera.address] = camera
                        await asyncio.sleep(0)  # reading from a full buffer never yields
    return sorted(found.values(), key=lambda camera: (socket.inet_aton(camera.host), camera.address))


def read_match(data: bytes, sender: str, message_ids: set[str]) -> FoundCamera | None:
    """The host is always the sender. A camera also lists addresses that it no longer has, or that we cannot reach."""
    reply = parse(data)
    scopes = [scope.removeprefix(_SCOPE) for scope in text_at(reply, "Scopes").split() if scope.startswith(_SCOPE)]
    if text_at(reply, "RelatesTo") not in message_ids or not scopes:  # printers and PCs speak WS-Discovery too
        return None
    described = {kind: unquote(value) for kind, _, value in (scope.partition("/") for scope in scopes)}
    for listed in sorted(text_at(reply, "XAddrs").split(), key=lambda url: sender not in url):
        with suppress(ValueError):
            if (url := urlsplit(listed)).scheme in ("http", "https"):
                address = url._replace(netloc=f"{sender}:{url.port}" if url.port else sender).geturl()
                name, hardware = described.get("name"), described.get("hardware")
                return FoundCamera(host=sender, address=address, name=name, hardware=hardware)
    return None


def _probe(message_id: str, kind: str) -> bytes:
    addressing = 'xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"'
    discovery = "http://schemas.xmlsoap.org/ws/2005/04/discovery"
    header = (
        f"<a:Action {addressing}>{discovery}/Probe</a:Action><a:MessageID {addressing}>{message_id}</a:MessageID>"
        f"<a:To {addressing}>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>"
    )
    return envelope(f'<d:Probe xmlns:d="{discovery}" {_TYPES[kind]}><d:Types>{kind}</d:Types></d:Probe>', header)


def _send_on_every_interface(udp: socket.socket, probe: bytes) -> None:
    """The cameras' network is seldom the one with the default route. No router passes a probe on: its TTL is 1."""
    for index, _ in socket.if_nameindex():
        with suppress(OSError):  # it is down, or has no multicast
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, struct.pack("8xi", index))  # an ip_mreqn
            udp.sendto(probe, GROUP)
