"""The other end of an alert, on loopback: a webhook, and Mosquitto with a subscriber."""

import json
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import paho.mqtt.client as mqtt

from tests.app.support.cameras import LOOPBACK, free_port
from tests.app.support.programs import program
from tests.app.support.server import PATIENCE_S, eventually

USER, PASSWORD = "site", "p@ss:w/rd#?"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Webhook(ThreadingHTTPServer):
    """Answers with `status`, `headers` and `reply`. `taken` has the headers and body of each request that got a 2xx."""

    def __init__(self, status=204, tls=None):
        super().__init__((LOOPBACK, 0), _Hook)
        self.status, self.headers, self.reply = status, {"Location": "/elsewhere"}, b""
        self.taken, self.paths, self.connections = [], [], set()
        self.url = f"http{'s' * bool(tls)}://{LOOPBACK}:{self.server_address[1]}/alerts"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def events(self):
        return [json.loads(body) for _, body in self.taken]


class _Hook(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body, status = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server.status
        self.server.paths.append(self.path)
        self.server.connections.add(self.client_address)
        if status < 300:
            self.server.taken.append((dict(self.headers), body))
        self.send_response(status)
        for name, value in (self.server.headers | {"Content-Length": len(self.server.reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.reply)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Broker:
    """It wants a login, and keeps its sessions when stopped."""

    def __init__(self, folder, access_list=None, certificate=None):
        self.port, self._settings = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt{'s' * bool(certificate)}://{LOOPBACK}:{self.port}"
        subprocess.run([program("mosquitto_passwd"), "-c", "-b", folder / "logins", USER, PASSWORD], check=True)
        lines = [f"listener {self.port} {LOOPBACK}", f"password_file {folder}/logins", "log_dest none"]
        lines += ["persistence true", f"persistence_location {folder}/", *["user root"] * (os.geteuid() == 0)]
        if certificate:
            lines[1:1] = f"certfile {certificate}", f"keyfile {certificate}"
        if access_list:
            (folder / "access").write_text(access_list)
            lines.append(f"acl_file {folder}/access")
        self._settings.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._settings])
        eventually(lambda: is_listening(self.port))
        return self

    def stop(self):
        self._process.terminate()
        self._process.wait()


class Subscriber:
    """Hears every topic, in a lasting session. `latest` is what a topic last said, unless that was empty."""

    def __init__(self, broker, name="subscriber"):
        self.messages, subscribed = [], threading.Event()
        self._client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.username_pw_set(USER, PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect(LOOPBACK, broker.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, text, *, retain=False):
        self._client.publish(topic, text, qos=1, retain=retain).wait_for_publish(PATIENCE_S)

    @property
    def latest(self):
        last = {message.topic: message.payload.decode() for message in list(self.messages)}
        return {topic: text for topic, text in last.items() if text}

    def events(self):
        return [json.loads(message.payload) for message in list(self.messages) if message.topic.endswith("/events")]
