"""Cameras on loopback: mediamtx for RTSP, a small server for MJPEG, and a cable that can fail."""

import base64
import hashlib
import itertools
import json
import select
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler

import av
import cv2
import numpy as np

from tests.app.support.media import HEIGHT, WIDTH, encoded, scene
from tests.app.support.programs import program
from tests.app.support.server import eventually

LOOPBACK = "127.0.0.1"
_ENCODER_OPTIONS = {
    "libx264": {"preset": "ultrafast", "tune": "zerolatency"},
    "libx265": {"preset": "ultrafast", "tune": "zerolatency", "x265-params": "log-level=none:pools=none:open-gop=0"},
    "mjpeg": {"huffman": "default", "force_duplicated_matrix": "1"},
}


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def _free_rtp_port():
    """An even UDP port with a free one after it."""
    while True:
        port = free_port() & ~1
        with ExitStack() as probes, suppress(OSError):
            for number in port, port + 1:
                probes.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((LOOPBACK, number))
            return port


class RtspServer:
    """Anyone may read a path but `private`, which needs one of `logins` (user to password)."""

    def __init__(self, folder, *, transport="tcp", logins=None, auth="basic", certificate=None):
        self.transport, self.port = transport, free_port()
        rtp_port = _free_rtp_port()
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^([^p]|p[^r])"}]
        users = [
            {
                "user": user,
                "pass": password if auth == "digest" else _hashed(password),
                "permissions": [{"action": "read"}],
            }
            for user, password in (logins or {}).items()
        ]
        settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "rtspAddress": f"{LOOPBACK}:{self.port}",
            "rtpAddress": f"{LOOPBACK}:{rtp_port}",
            "rtcpAddress": f"{LOOPBACK}:{rtp_port + 1}",
            "rtspTransports": [transport],
            "rtspAuthMethods": [auth],
            "readTimeout": "120s",
            "authInternalUsers": [{"user": "any", "permissions": anyone}, *users],
            "paths": {"all_others": {}},
        }
        if certificate:  # a file with its key, for RTSPS on a second port
            self.tls_port = free_port()
            settings |= dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(certificate))
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"{LOOPBACK}:{self.tls_port}"}
        self._settings_file, self._log_file = (folder / f"mediamtx-{self.port}.{suffix}" for suffix in ("yml", "log"))
        self._settings_file.write_text(json.dumps(settings))

    def __enter__(self):
        with self._log_file.open("w") as log:
            self._process = subprocess.Popen([program("mediamtx"), self._settings_file], stdout=log, stderr=log)
        eventually(lambda: "[RTSP] " in self.log or self._process.poll() is not None)
        assert self._process.poll() is None, self.log
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    @property
    def log(self):
        return self._log_file.read_text()

    def url(self, path, login=None):
        return f"rtsp://{login + '@' if login else ''}{LOOPBACK}:{self.port}/{path}"


def _hashed(password):
    """mediamtx takes only some characters in a plain password."""
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


class RtspCamera:
    """Publishes the scene. Set `size`, `pix_fmt`, `clock_offset_s` or `damage` (bytes to bytes) while it runs.

    While `quiet`, it sends no frames. `picture(step, size)` draws them.
    """

    def __init__(self, server, path, *, codec="libx264", fps=10, gop=5, groups=1, size=(WIDTH, HEIGHT), picture=scene):
        self._groups = groups
        self.url = server.url(path)
        self.size, self.pix_fmt = size, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        self.clock_offset_s, self.damage, self.quiet, self.picture = 0, None, False, picture
        self._transport, self._codec, self._fps, self._gop = server.transport, codec, fps, gop
        self._stopped, self._published = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._publish, daemon=True)

    def __enter__(self):
        self._thread.start()
        eventually(self._published.is_set)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()

    def _publish(self):
        with av.open(self.url, "w", format="rtsp", container_options={"rtsp_transport": self._transport}) as output:
            stream = output.add_stream(self._codec, rate=self._fps)
            self._configure(stream.codec_context)
            for step, data, is_keyframe in self._packets():
                packet = av.Packet(self.damage(data) if self.damage else data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, self._fps), is_keyframe
                packet.pts = packet.dts = step + round(self.clock_offset_s * self._fps)
                output.mux(packet)
                self._published.set()

    def _packets(self):
        look, recorded = None, None
        for step, _ in enumerate(ticks(self._fps, self._stopped)):
            if look != (self.size, self.pix_fmt, self.picture):
                look, recorded = (self.size, self.pix_fmt, self.picture), itertools.cycle(self._record())
            if not self.quiet:
                yield step, *next(recorded)

    def _record(self):
        """`groups` groups of pictures, which are then sent again and again."""
        encoder = self._configure(av.CodecContext.create(self._codec, "w"))
        steps = range(self._groups * self._gop)
        frames = [av.VideoFrame.from_ndarray(self.picture(step, self.size), "rgb24") for step in steps]
        packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
        return [(bytes(packet), packet.is_keyframe) for packet in packets]

    def _configure(self, encoder):
        encoder.width, encoder.height = self.size
        encoder.pix_fmt, encoder.gop_size, encoder.time_base = self.pix_fmt, self._gop, Fraction(1, self._fps)
        encoder.options, encoder.thread_count = dict(_ENCODER_OPTIONS[self._codec]), 1
        return encoder


def ticks(fps, stopped):
    """Yields at a steady rate until `stopped` is set."""
    started = time.monotonic()
    for step in itertools.count():
        if stopped.wait(started + step / fps - time.monotonic()):
            return
        yield


class _LoopbackServer(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 128

    def __init__(self, handler):
        super().__init__((LOOPBACK, 0), handler)
        self.port = self.server_address[1]
        self.stopped = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client_address):
        with suppress(ConnectionError):
            super().finish_request(request, client_address)


class HttpCamera(_LoopbackServer):
    """MJPEG at /video, and `pages` (path to bytes, or to an address to redirect to). `login` is "user:password"."""

    def __init__(self, *, fps=10, login=None, pages=None, size=(WIDTH, HEIGHT)):
        super().__init__(_HttpHandler)
        self.fps, self.login, self.pages, self.jpeg = fps, login, pages or {}, encoded(scene(size=size))
        self.requested = []
        self.pause = 0, 0  # after how many bytes of a page, and for how many seconds

    def url(self, path="/video", login=None):
        return f"http://{login + '@' if login else ''}{LOOPBACK}:{self.port}{path}"


def _with_noise(jpeg, seed):
    """As from a live sensor. What is no picture stays as it is."""
    if (pixels := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        return jpeg
    noise = np.random.default_rng(seed).normal(0, 3, (*pixels.shape[:2], 1))
    return encoded((pixels + noise).clip(0, 255).round().astype(np.uint8), quality=90)


class _HttpHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera, path = self.server, self.path.partition("?")[0]
        camera.requested.append(self.path)
        if (
            camera.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(camera.login.encode()).decode()}"
        ):
            self._reply(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        elif isinstance(page := camera.pages.get(path), str):
            self._reply(302, {"Location": page})
        elif page is not None:
            self._reply(200, {"Content-Length": len(page)})
            sent, pause_s = camera.pause
            self.wfile.write(page[:sent])
            time.sleep(pause_s)
            self.wfile.write(page[sent:])
        elif path != "/video":
            self._reply(404, {})
        else:
            self._reply(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            for step, _ in enumerate(ticks(camera.fps, camera.stopped)):
                jpeg = _with_noise(camera.jpeg, step)
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                )

    def _reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Cable(_LoopbackServer):
    """A relay to `target_port`. While `silent`, it accepts connections and carries nothing, nor ever again on those.

    With `hold_s`, it passes data on in bursts that far apart. It drops every `lose_every`th RTP packet, if that is set.
    """

    def __init__(self, target_port, *, silent=False, cut_after_bytes=None, hold_s=0):
        super().__init__(_Relay)
        self.target_port, self.silent, self.cut_after_bytes = target_port, silent, cut_after_bytes
        self.cuts, self.hold_s, self.lose_every = 0, hold_s, 0

    def url(self, path, scheme="rtsp"):
        return f"{scheme}://{LOOPBACK}:{self.port}/{path}"

    def cut(self):
        """Close the connections that are open now."""
        self.cuts += 1


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        cable, cuts, carried, dead = self.server, self.server.cuts, 0, False
        self._unsent, self._packets, self._is_rtsp = b"", 0, False
        with socket.create_connection((LOOPBACK, cable.target_port)) as camera:
            while cuts == cable.cuts and not cable.stopped.is_set() and carried < (cable.cut_after_bytes or 2**62):
                time.sleep(cable.hold_s * (carried > 2000))  # once the handshake is over
                for end in select.select([self.request, camera], [], [], 0.2)[0]:
                    data, dead = end.recv(2**20), dead or cable.silent
                    if not data:
                        return
                    if not dead:
                        other, passed = (camera, data) if end is self.request else (self.request, self._thinned(data))
                        other.sendall(passed)
                        carried += len(data)

    def _thinned(self, data):
        """RTSP interleaves each packet as `$`, a channel and a length. Anything else passes as it is."""
        self._is_rtsp |= data.startswith(b"RTSP/")
        if not self._is_rtsp:
            return data
        passed, rest = b"", self._unsent + data
        while rest.startswith(b"$") and len(rest) >= (end := 4 + int.from_bytes(rest[2:4])):
            self._packets += 1
            is_lost = self.server.lose_every and self._packets % self.server.lose_every == 0
            passed, rest = passed + rest[:end] * (not is_lost), rest[end:]
        self._unsent = rest if rest.startswith(b"$") else b""
        return passed + rest * (not self._unsent)
