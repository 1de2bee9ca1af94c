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


class Webhook(ThreadingHTTPServer):
    """Answers with `status`. `taken` holds the headers and body of each request that got a 2xx."""

    def __init__(self, status=204):
        super().__init__((LOOPBACK, 0), _Hook)
        self.status, self.taken, self.paths = status, [], []
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}/alerts"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def events(self):
        return [json.loads(body) for _, body in self.taken]


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.paths.append(self.path)
        if status < 300:
            self.server.taken.append((dict(self.headers), body))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Broker:
    """It wants a login, and keeps its sessions when stopped."""

    def __init__(self, folder, access_list=None):
        self.port, self._settings = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt://{LOOPBACK}:{self.port}"
        subprocess.run([program("mosquitto_passwd"), "-c", "-b", folder / "logins", USER, PASSWORD], check=True)
        lines = [f"listener {self.port} {LOOPBACK}", f"password_file {folder}/logins", "log_dest none"]
        lines += ["persistence true", f"persistence_location {folder}/", *["user root"] * (os.geteuid() == 0)]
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
        eventually(self._answers)
        return self

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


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

    @property
    def latest(self):
        last = {message.topic: message.payload.decode() for message in list(self.messages)}
        return {topic: text for topic, text in last.items() if text}

    def events(self):
        return [json.loads(message.payload) for message in list(self.messages) if message.topic.endswith("/events")]
