"""A site's network, which must have a namespace of its own: `python -m tests.app.onvif.network FOLDER`.

It has no default route. It prints what a service on it finds, and how many probes were heard before that was asked for.
"""

import io
import json
import socket
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree.ElementTree import fromstring, iterparse

from tests.app.support.onvif import NAMESPACES, probe_match, text
from tests.app.support.server import Server

GROUP, PORT = "239.255.255.250", 3702
ONVIF = "onvif://www.onvif.org"
# By address: the type that it answers to, its scopes and its XAddrs.
DEVICES = {
    "192.0.2.20": (
        "tds:Device",
        f"{ONVIF}/Profile/T {ONVIF}/name/T%C3%BCr%202 {ONVIF}/hardware/D1-566",
        "http://[fe80::1]/onvif/device_service http://192.0.2.20:8000/onvif/device_service",
    ),
    "192.0.2.3": ("dn:NetworkVideoTransmitter", f"{ONVIF}/type/video_encoder", "http://198.51.100.7/onvif/device"),
    "192.0.2.9": ("tds:Device", "", "http://192.0.2.9:5357/a-printer"),
}


def answer_probes(listener, heard):
    while True:
        data, client = listener.recvfrom(2**16)
        probe, declared = fromstring(data), dict(each for _, each in iterparse(io.BytesIO(data), ["start-ns"]))
        assert text(probe, "env:Header/wsa:Action") == f"{NAMESPACES['wsd']}/Probe"
        assert text(probe, "env:Header/wsa:To") == "urn:schemas-xmlsoap-org:ws:2005:04:discovery"
        prefix, name = text(probe, "env:Body/wsd:Probe/wsd:Types").split(":")
        heard.append(name)
        for host, (kind, scopes, addresses) in DEVICES.items():
            if (NAMESPACES[kind.split(":")[0]], kind.split(":")[1]) == (declared[prefix], name):
                with socket.socket(type=socket.SOCK_DGRAM) as own:
                    own.bind((host, 0))
                    own.sendto(b"\xff<not XML", client)
                    own.sendto(probe_match(text(probe, "wsa:MessageID"), scopes, addresses), client)


def main(folder, ip):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is not a network of our own"
    for host in "192.0.2.1", *DEVICES:
        subprocess.run([ip, "address", "add", f"{host}/24", "dev", "lo"], check=True)
    listener, heard = socket.socket(type=socket.SOCK_DGRAM), []
    listener.bind((GROUP, PORT))
    listener.setsockopt(
        socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(GROUP) + socket.inet_aton("192.0.2.1")
    )
    threading.Thread(target=answer_probes, args=(listener, heard), daemon=True).start()
    with Server(Path(folder)) as server:
        unasked = len(heard)
        print(json.dumps({"unasked": unasked, **server.http.post("/v1/onvif/discovery").json()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
