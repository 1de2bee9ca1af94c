"""Asks an RTSP camera whether it is there. FFmpeg asks only while video flows, and some send none until things move."""

import socket
import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

from app.domain.sources import NetworkCamera, Source

ANSWER_S = 1.5
_PORTS = {"rtsp": 554, "rtsps": 322}


def answers_keep_alive(source: Source) -> bool:
    """Any reply counts. No login is sent, so none can be counted as wrong."""
    if not isinstance(source, NetworkCamera) or source.scheme not in _PORTS:
        return False
    address = urlsplit(f"//{source.host}")
    try:
        with ExitStack() as stack:
            place = address.hostname, address.port or _PORTS[source.scheme]
            connection = stack.enter_context(socket.create_connection(place, ANSWER_S))
            if source.scheme == "rtsps":
                tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE  # cameras sign their own certificates
                connection = stack.enter_context(tls.wrap_socket(connection, server_hostname=address.hostname))
            connection.sendall(f"OPTIONS {source.scheme}://{source.host}/ RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
            return connection.recv(1024).startswith(b"RTSP/")
    except OSError:
        return False
