"""A real `mspw serve` on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

MSPW = shutil.which("mspw", path=Path(sys.executable).parent)
TOKEN = "admin-token-for-the-tests"
# For what only needs CPU, on a machine that may be busy. The first start ever also compiles the kernels.
PATIENCE_S = 60
START_PATIENCE_S = 600


def python_path(folder):
    """An environment in which Python also looks in `folder`, first."""
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}


# An environment in which streams and uploads named crash..., hang..., raise..., slow... and heavy... are so.
FAULTS = python_path(Path(__file__).parent / "faults")


def eventually(check, within_s=PATIENCE_S, context=str):
    """The first true value of `check()`."""
    deadline = time.monotonic() + within_s
    while not (value := check()):
        assert time.monotonic() < deadline, f"not within {within_s} s: {context()}"
        time.sleep(0.05)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def receive(socket, type):
    """The next message of that type."""
    while (message := json.loads(socket.recv(PATIENCE_S)))["type"] != type:
        pass
    return message


class Server:
    """`folder` holds its data, media and log. Use it as a context manager; it can be started again once stopped."""

    def __init__(self, folder, *arguments, token=TOKEN, workers=1, environment=None, prefix=(), mspw=MSPW):
        self.data_dir, self.media_dir, self._log_file = folder / "data", folder / "media", folder / "log.txt"
        self.media_dir.mkdir(parents=True, exist_ok=True)
        self.token = token
        self.arguments = list(arguments)
        self._command = [*prefix, mspw, "serve", "--port", "0", "--workers", str(workers)]
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("MSPW_")}
        self._environment |= {"MSPW_DATA_DIR": str(self.data_dir), "MSPW_MEDIA_DIR": str(self.media_dir)}
        self._environment |= {"MSPW_TOKEN": token or "", **(environment or {})}
        self.process = self.http = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Returns once the API answers. Its workers may still be starting."""
        with self._log_file.open("w") as log:
            self.process = psutil.Popen(
                [*self._command, *map(str, self.arguments)], env=self._environment, stdout=log, stderr=subprocess.STDOUT
            )
        eventually(lambda: "listening on" in self.log or self.process.poll() is not None, context=lambda: self.log)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"listening on (\S+)", self.log)[1]
        self.token = self.token or re.search(r"Admin token .*: (\S+)", self.log)[1]
        self.http = self.client(self.token)
        return self

    def ready(self):
        eventually(lambda: self.http.get("/healthz").status_code == 200, START_PATIENCE_S, lambda: self.log)
        return self

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        self.http.close()

    def restart(self):
        self.kill()
        return self.start()

    @property
    def log(self):
        return self._log_file.read_text()

    def workers(self):
        return [child for child in self.process.children() if is_running(child)]

    def cpu_s(self):
        return sum(sum(process.cpu_times()[:2]) for process in [self.process, *self.workers()])

    def client(self, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE_S, verify=False, **options)

    def socket(self, path, **options):
        options = options or {"additional_headers": {"Authorization": f"Bearer {self.token}"}}
        return connect(self.url.replace("http", "ws", 1) + path, open_timeout=PATIENCE_S, close_timeout=1, **options)

    def add(self, name, source, **fields):
        reply = self.http.post("/v1/streams", json={"name": name, "source": str(source), **fields})
        assert reply.status_code == 201, reply.text
        return reply.json()

    def stream(self, name):
        return self.http.get(f"/v1/streams/{name}").json()

    def streams(self):
        return self.http.get("/v1/streams").json()["streams"]

    def wait_for(self, name, state, within_s=PATIENCE_S):
        def reached():
            return (stream := self.stream(name))["state"] == state and stream

        return eventually(reached, within_s, lambda: self.stream(name))

    def result(self, name, check=bool, within_s=PATIENCE_S):
        """The first current result that passes `check`."""

        def passing():
            reply = self.http.get(f"/v1/streams/{name}/detections")
            return reply.status_code == 200 and check(reply.json()) and reply.json()

        return eventually(passing, within_s, lambda: self.stream(name))

    def problems(self):
        return " | ".join(self.http.get("/healthz").json()["problems"])

    def clear(self):
        for stream in self.streams():
            self.http.delete(f"/v1/streams/{stream['name']}").raise_for_status()
