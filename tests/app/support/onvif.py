"""A stand-in for an ONVIF camera, from the Core and Media specifications. It insists on the exact namespaces."""

import base64
import hashlib
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree.ElementTree import fromstring
from xml.sax.saxutils import escape

WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
NAMESPACES = {
    "env": "http://www.w3.org/2003/05/soap-envelope",
    "wsa": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "wsd": "http://schemas.xmlsoap.org/ws/2005/04/discovery",
    "wsse": f"{WSS}-wssecurity-secext-1.0.xsd",
    "wsu": f"{WSS}-wssecurity-utility-1.0.xsd",
    "ter": "http://www.onvif.org/ver10/error",
    "tt": "http://www.onvif.org/ver10/schema",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "dn": "http://www.onvif.org/ver10/network/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tr2": "http://www.onvif.org/ver20/media/wsdl",
}
INNER_HOST = "192.0.2.64"  # which a camera behind a router would list
PROFILES = {"main<1>": ("Main & wide", 1920, 1080), "sub": ("Small", 640, 360), "empty": ("No camera", 0, 0)}


def message(body, header=""):
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    return (
        f"<env:Envelope {declared}><env:Header>{header}</env:Header><env:Body>{body}</env:Body></env:Envelope>".encode()
    )


def text(element, path):
    return element.findtext(f".//{path}", "", NAMESPACES)


def probe_match(relates_to, scopes, addresses):
    match = f"<wsd:Scopes>{escape(scopes)}</wsd:Scopes><wsd:XAddrs>{escape(addresses)}</wsd:XAddrs>"
    header = f"<wsa:RelatesTo>{relates_to}</wsa:RelatesTo><wsa:Action>{NAMESPACES['wsd']}/ProbeMatches</wsa:Action>"
    return message(f"<wsd:ProbeMatches><wsd:ProbeMatch>{match}</wsd:ProbeMatch></wsd:ProbeMatches>", header)


def _fault(code, reason):
    codes = f"<env:Value>env:Sender</env:Value><env:Subcode><env:Value>ter:{code}</env:Value></env:Subcode>"
    return f"<env:Fault><env:Code>{codes}</env:Code><env:Reason><env:Text>{reason}</env:Text></env:Reason></env:Fault>"


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@contextmanager
def onvif_camera(user, password, *, is_old=False, stream=f"rtsp://built:in@{INNER_HOST}:8554/{{}}?a=1&b=2"):
    """Yields a server on loopback, with its `host` and a count of `refused` logins.

    Today's camera takes HTTP digest, and has Media 2. An old one takes only a UsernameToken, has only `GetCapabilities`
    and Media 1, and its clock was never set.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as camera:
        camera.login, camera.is_old, camera.stream, camera.refused = (user, password), is_old, stream, 0
        camera.host = f"127.0.0.1:{camera.server_port}"
        threading.Thread(target=camera.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield camera
        finally:
            camera.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        (asked,) = request.find("env:Body", NAMESPACES)
        namespace, operation = re.fullmatch(r"{(.*)}(.*)", asked.tag).groups()
        prefix = {"/onvif/device_service": "tds", "/onvif/Media": "trt" if self.server.is_old else "tr2"}.get(self.path)
        if not prefix or not self.headers["Content-Type"].startswith("application/soap+xml"):
            return self.send_error(404)
        is_public = operation == "GetSystemDateAndTime"
        if not (is_public or (self._has_token(request) if self.server.is_old else self._has_digest())):
            self.server.refused += bool(self.headers["Authorization"] or text(request, "wsse:Username"))
            return self._reply(400 if self.server.is_old else 401, _fault("NotAuthorized", "Sender not authorized"))
        if namespace != NAMESPACES[prefix] or not (answer := getattr(self, f"_{prefix}")(operation, asked)):
            return self._reply(400, _fault("ActionNotSupported", "Not here"))
        return self._reply(200, f"<{prefix}:{operation}Response>{answer}</{prefix}:{operation}Response>")

    def log_message(self, *_):
        pass

    def _reply(self, status, body):
        self.send_response(status)
        if status == 401:
            self.send_header("WWW-Authenticate", 'Digest realm="camera", nonce="n0", qop="auth"')
        self.end_headers()
        self.wfile.write(message(body))

    def _now(self):
        return datetime.now(UTC) - timedelta(days=9000, minutes=17) * self.server.is_old

    def _has_digest(self):
        sent = parse_keqv_list(parse_http_list((self.headers["Authorization"] or "").removeprefix("Digest ")))
        user, password = self.server.login
        counters = sent.get("nc", ""), sent.get("cnonce", "")
        return sent.get("response") == _md5(
            _md5(user, "camera", password), "n0", *counters, "auth", _md5("POST", self.path)
        )

    def _has_token(self, request):
        user, password, nonce = (
            text(request, f"wsse:UsernameToken/wsse:{each}") for each in ("Username", "Password", "Nonce")
        )
        created = text(request, "wsse:UsernameToken/wsu:Created")
        digest = hashlib.sha1(base64.b64decode(nonce) + (created + self.server.login[1]).encode()).digest()
        is_right = (user, base64.b64decode(password)) == (self.server.login[0], digest)
        return is_right and abs(datetime.fromisoformat(created) - self._now()) < timedelta(minutes=1)

    def _tds(self, operation, asked):
        media, now = f"http://{INNER_HOST}/onvif/Media", self._now()
        if operation == "GetSystemDateAndTime":
            time = (
                f"<tt:Hour>{now.hour}</tt:Hour><tt:Minute>{now.minute}</tt:Minute><tt:Second>{now.second}</tt:Second>"
            )
            date = f"<tt:Year>{now.year}</tt:Year><tt:Month>{now.month}</tt:Month><tt:Day>{now.day}</tt:Day>"
            utc = f"<tt:UTCDateTime><tt:Time>{time}</tt:Time><tt:Date>{date}</tt:Date></tt:UTCDateTime>"
            return f"<tds:SystemDateAndTime>{utc}</tds:SystemDateAndTime>"
        if operation == "GetCapabilities" and self.server.is_old:
            return f"<tds:Capabilities><tt:Media><tt:XAddr>{media}</tt:XAddr></tt:Media></tds:Capabilities>"
        if operation == "GetServices" and text(asked, "tds:IncludeCapability") and not self.server.is_old:
            service = "<tds:Service><tds:Namespace>{}</tds:Namespace><tds:XAddr>{}</tds:XAddr></tds:Service>"
            return service.format(NAMESPACES["trt"], f"{media}1") + service.format(NAMESPACES["tr2"], media)
        return None

    def _trt(self, operation, asked):
        if operation == "GetProfiles":
            return _profiles("trt", "tt", "H264", "<tt:VideoEncoderConfiguration>{}</tt:VideoEncoderConfiguration>")
        setup = text(asked, "trt:StreamSetup/tt:Stream"), text(asked, "trt:StreamSetup/tt:Transport/tt:Protocol")
        uri = setup == ("RTP-Unicast", "RTSP") and self._uri(text(asked, "trt:ProfileToken"))
        return uri and f"<trt:MediaUri><tt:Uri>{uri}</tt:Uri></trt:MediaUri>"

    def _tr2(self, operation, asked):
        if operation == "GetProfiles":
            encoder = "<tr2:Configurations><tr2:VideoEncoder>{}</tr2:VideoEncoder></tr2:Configurations>"
            return _profiles("tr2", "tr2", "H265", encoder if text(asked, "tr2:Type") == "All" else "")
        uri = text(asked, "tr2:Protocol") == "RTSP" and self._uri(text(asked, "tr2:ProfileToken"))
        return uri and f"<tr2:Uri>{uri}</tr2:Uri>"

    def _uri(self, token):
        return PROFILES[token][1] and escape(self.server.stream.format(token.removesuffix("<1>")))


def _profiles(prefix, inner, codec, encoder):
    """The last has only sound."""
    entries = []
    for token, (name, width, height) in PROFILES.items():
        size = f"<tt:Resolution><tt:Width>{width}</tt:Width><tt:Height>{height}</tt:Height></tt:Resolution>"
        video = encoder.format(f"<tt:Name>encoder</tt:Name><tt:Encoding>{codec}</tt:Encoding>{size}")
        entries.append((token, f"<{inner}:Name>{escape(name)}</{inner}:Name>{video}"))
    entries.append(("sound", f"<{inner}:Name>Sound</{inner}:Name>"))
    return "".join(f'<{prefix}:Profiles token="{escape(token)}">{rest}</{prefix}:Profiles>' for token, rest in entries)
