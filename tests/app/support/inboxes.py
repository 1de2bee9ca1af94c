"""Where people read their messages, on loopback: a real ntfy, and Mailpit."""

import json
import os
import subprocess

import httpx

from tests.app.support.cameras import LOOPBACK, free_port
from tests.app.support.programs import program
from tests.app.support.receivers import is_listening
from tests.app.support.server import eventually


class _Inbox:
    """It can be started again once stopped."""

    def __init__(self, command, ports, environment=None):
        self._command, self._ports, self._environment = command, ports, os.environ | (environment or {})

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command, env=self._environment, stderr=subprocess.DEVNULL)
        eventually(lambda: all(map(is_listening, self._ports)))
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def get(self, path):
        return httpx.get(f"http://{LOOPBACK}:{self._ports[0]}{path}", verify=False).raise_for_status()


class Ntfy(_Inbox):
    """Without a `folder` it takes no attachments, as when someone runs their own with its defaults."""

    def __init__(self, folder=None):
        self.host = f"{LOOPBACK}:{(port := free_port())}"
        files = (
            ["--attachment-cache-dir", folder / "attachments", "--base-url", f"http://{self.host}"] if folder else []
        )
        unlimited = "--visitor-request-limit-exempt-hosts", LOOPBACK  # waiting for a message polls it
        super().__init__([program("ntfy"), "serve", "--listen-http", self.host, *files, *unlimited], [port])

    def url(self, topic):
        return f"ntfy://{self.host}/{topic}"

    def messages(self, topic):
        return list(map(json.loads, self.get(f"/{topic}/json?poll=1").text.splitlines()))

    def texts(self, topic):
        return [each["message"] for each in self.messages(topic)]


class Mailpit(_Inbox):
    def __init__(self, folder):
        web, smtp = free_port(), free_port()
        self.url = f"mailto://{LOOPBACK}:{smtp}?from=box@example.com&to=guard@example.com"
        command = [program("mailpit"), "--listen", f"{LOOPBACK}:{web}", "--smtp", f"{LOOPBACK}:{smtp}", "--quiet"]
        command += ["--database", folder / "mail.db", "--smtp-disable-rdns"]
        super().__init__(command, [web, smtp], {"MP_DISABLE_VERSION_CHECK": "true"})

    def messages(self):
        listed = self.get("/api/v1/messages").json()["messages"]
        return [self.get(f"/api/v1/message/{each['ID']}").json() for each in reversed(listed)]
