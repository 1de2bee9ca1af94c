"""The site of the soak, and what goes wrong on it."""

import json
import os
import random
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from socket import create_connection

import cv2
import numpy as np

from detector.arrays import Bytes
from tests.app.support.cameras import LOOPBACK, Cable, HttpCamera, RtspCamera, RtspServer
from tests.app.support.media import finds_the_person, scene
from tests.app.support.receivers import Webhook
from tests.app.support.server import PATIENCE_S, Server, eventually, receive
from tests.app.support.yard import GATE, events_of, newest_id

SIZE, CAMERA_FPS, SEARCH_FPS = (384, 320), 5, 2
OUTAGE_S = 8.0
SLOW_FILE = "slow.avi"
CARD = cv2.putText(np.full((*SIZE[::-1], 3), 60, np.uint8), "NO VIDEO", (120, 165), 0, 1, (255, 255, 255), 2)


@dataclass
class Site:
    server: Server
    rtsp: RtspServer
    disk: Path  # its data folder, as seen from here
    cameras: dict[str, RtspCamera]
    cables: dict[str, Cable]
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def time(self, what: str, wait: Callable[[], object]) -> None:
        started = time.monotonic()
        wait()
        self.seconds[what].append(time.monotonic() - started)

    def see_people(self, names: Iterable[str]) -> None:
        """Wait until each stream finds the person in a frame that arrives after now."""
        now = datetime.now(UTC)
        for name in names:
            self.server.result(name, lambda new: datetime.fromisoformat(new["time"]) > now and _is_good(new))

    def see_impairment(self, name: str, *impairments: str) -> None:
        self.server.result(name, lambda result: result.get("impaired") in impairments)

    @contextmanager
    def guest(self, beside: str, source: str, **fields: object) -> Iterator[str]:
        """A stream for the length of one fault. Yields its name."""
        self.server.add(name := f"beside-{beside}", source, fps=SEARCH_FPS, **fields)
        yield name
        self.server.http.delete(f"/v1/streams/{name}").raise_for_status()

    def use(self) -> dict[str, float]:
        processes = [self.server.process, *self.server.workers()]
        return {
            "memory_mib": sum(process.memory_info().rss for process in processes) / 2**20,
            "threads": sum(process.num_threads() for process in processes),
            "descriptors": sum(process.num_fds() for process in processes),
        }


Fault = Callable[[Site, str], None]
"""Given a camera's name, it spoils something, waits for the right response, and mends it."""


def live_scene(step: int, size: tuple[int, int]) -> Bytes:
    """With a sensor's noise, or it would pass for frozen."""
    noise = np.random.default_rng(step).normal(0, 3, (*size[::-1], 1))
    return (scene(step, size) + noise).clip(0, 255).astype(np.uint8)


def _is_good(result: dict[str, object]) -> bool:
    return not result.get("impaired") and finds_the_person(result)


def silence(site: Site, name: str) -> None:
    site.cables[name].silent, ends = True, time.monotonic() + OUTAGE_S + random.uniform(0, 4)
    site.time("silent camera: noticed", lambda: site.server.wait_for(name, "reconnecting"))
    time.sleep(max(0, ends - time.monotonic()))
    site.cables[name].silent = False
    site.time("silent camera: frames after its return", lambda: site.see_people([name]))


def cut(site: Site, name: str) -> None:
    with site.server.socket(f"/v1/streams/{name}/ws") as socket:
        site.cables[name].cut()
        site.time("connection cut: live again", lambda: [receive(socket, "status") for _ in range(2)])


def damage(site: Site, name: str) -> None:
    site.cameras[name].damage = lambda data: data[:6] + bytes(random.choices(range(4, 256), k=len(data)))
    time.sleep(2)
    site.cameras[name].damage = None
    site.time("damaged frames: people again", lambda: site.see_people([name]))


def go_quiet(site: Site, name: str) -> None:
    with site.server.socket(f"/v1/streams/{name}/ws") as socket:
        site.cameras[name].quiet = True
        time.sleep(2 * OUTAGE_S)
        site.cameras[name].quiet = False
        site.time("quiet camera: people again", lambda: site.see_people([name]))
        with suppress(TimeoutError):
            while True:
                message = json.loads(socket.recv(0))
                assert message.get("state", "live") == "live", message


def hold_in_bursts(site: Site, name: str) -> None:
    site.cables[name].hold_s = 2
    with site.server.socket(f"/v1/streams/{name}/ws") as socket:
        site.time(
            "link in bursts: 10 s of frames", lambda: [receive(socket, "detections") for _ in range(10 * SEARCH_FPS)]
        )
    site.cables[name].hold_s = 0


def lose_packets(site: Site, name: str) -> None:
    site.cables[name].lose_every = 20
    site.time("5% of packets lost: noticed", lambda: site.see_impairment(name, "damaged"))
    site.cables[name].lose_every = 0
    site.see_people([name])


def show(what: str, impairments: tuple[str, ...], picture: Bytes) -> Fault:
    def fault(site: Site, name: str) -> None:
        site.cameras[name].picture = lambda *_: picture
        site.time(f"{what}: noticed", lambda: site.see_impairment(name, *impairments))
        site.cameras[name].picture = live_scene
        site.time(f"{what}: people again", lambda: site.see_people([name]))

    return fault


def change_password(site: Site, name: str) -> None:
    with HttpCamera(login="admin:new", fps=CAMERA_FPS) as web, site.guest(name, web.url(login="admin:old")) as guest:
        site.server.wait_for(guest, "reconnecting")
        tries = len(web.requested)
        time.sleep(OUTAGE_S)
        assert len(web.requested) == tries
        site.server.http.patch(f"/v1/streams/{guest}", json={"source": web.url(login="admin:new")}).raise_for_status()
        site.time("wrong password mended: people", lambda: site.see_people([guest]))


def send_few_keyframes(site: Site, name: str) -> None:
    with RtspCamera(site.rtsp, f"sparse-{name}", fps=CAMERA_FPS, gop=12 * CAMERA_FPS) as camera:
        time.sleep(1)
        before = newest_id(site.server)
        with site.guest(name, camera.url) as guest:
            site.time("key frame every 12 s: people", lambda: site.see_people([guest]))
            assert not events_of(site.server, stream=guest, after=before)


def download_slowly(site: Site, name: str) -> None:
    data = (site.server.media_dir / SLOW_FILE).read_bytes()
    with HttpCamera(pages={"/slow.avi": data}) as web:
        web.pause = len(data) // 2, 3
        with site.guest(name, web.url("/slow.avi"), realtime=False) as guest:
            time.sleep(1)
            site.time("slow download: another stream's people", lambda: site.see_people([name]))
            site.server.wait_for(guest, "ended")


def connect_in_silence(site: Site, _: str) -> None:
    address = LOOPBACK, site.server.http.base_url.port
    with ExitStack() as stack:
        connections = [stack.enter_context(create_connection(address, PATIENCE_S)) for _ in range(200)]
        site.time("200 silent connections: closed", lambda: [each.recv(1024) for each in connections])


def fill_disk(site: Site, name: str) -> None:
    with Webhook() as hook:
        site.server.http.post("/v1/destinations", json={"name": "soak", "url": hook.url}).raise_for_status()
        with suppress(OSError), (site.disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))
        site.cables[name].silent = True
        site.time("full disk: a silent camera's alert", lambda: eventually(lambda: hook.taken))
        site.cables[name].silent = False
        (site.disk / "filler").unlink()
        eventually(lambda: site.server.http.delete("/v1/destinations/soak").is_success)
    site.see_people(site.cameras)


def kill_worker(site: Site, _: str) -> None:
    site.server.workers()[0].kill()
    site.time("worker process killed: all streams again", lambda: site.see_people(site.cameras))
    # What the same would take with a core to itself.
    site.seconds["CPU time of its replacement by then"].append(sum(site.server.workers()[0].cpu_times()[:2]))


def freeze_worker(site: Site, _: str) -> None:
    site.server.workers()[0].send_signal(signal.SIGSTOP)
    site.time("worker process frozen: all streams again", lambda: site.see_people(site.cameras))


def kill_service(site: Site, _: str) -> None:
    site.time("service killed and started: all streams again", lambda: _restart(site))


def cut_log_short(site: Site, name: str) -> None:
    """As a power cut does to a card that lied about its writes."""
    last_id = newest_id(site.server)
    site.server.kill()
    os.truncate(site.disk / "mspw.db-wal", 0)
    site.time("database log lost: all streams again", lambda: _restart(site))
    with site.guest(name, "walk.mp4", realtime=False, lines=[GATE]) as guest:
        site.server.wait_for(guest, "ended")
        assert events_of(site.server, stream=guest, order="desc", limit=1)[0]["id"] > last_id


def kill_during_file(site: Site, name: str) -> None:
    def crossings() -> list[str]:
        return [each["direction"] for each in events_of(site.server, stream=guest, type="line_crossed", after=before)]

    before = newest_id(site.server)
    with site.guest(name, "walks.mp4", realtime=False, lines=[GATE]) as guest:
        eventually(crossings)
        site.time("service killed during a file: it ends", lambda: site.server.restart().wait_for(guest, "ended"))
        assert crossings() == ["in", "out"] * 2, crossings()


def _restart(site: Site) -> None:
    site.server.restart()
    site.see_people(site.cameras)


CAMERA_FAULTS: list[Fault] = [
    show("frozen picture", ("frozen",), scene(size=SIZE)),
    show("no-video card", ("no_signal", "covered"), CARD),
    go_quiet,
    silence,
    show("lights out", ("dark", "covered"), CARD * 0),
    hold_in_bursts,
    lose_packets,
    send_few_keyframes,
    cut,
    damage,
    change_password,
    download_slowly,
    connect_in_silence,
]
PROCESS_FAULTS: list[Fault] = [kill_worker, freeze_worker, kill_service, kill_during_file, fill_disk, cut_log_short]
