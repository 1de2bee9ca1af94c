"""Eight RTSP cameras and a real service, with faults injected: `python -m benchmarks.soak [--minutes 30]`.

For the first two thirds only the cameras fail, so that the same processes live long enough to show a leak. In the
last third the processes fail. Uploads and subscribers come and go throughout.
"""

import argparse
import itertools
import json
import os
import random
import signal
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tests.app.support.cameras import Cable, RtspCamera, RtspServer
from tests.app.support.media import encoded, finds_the_person, scene
from tests.app.support.server import Server, receive

STREAMS = 8
SIZE, CAMERA_FPS, SEARCH_FPS = (384, 320), 5, 2
OUTAGE_S = 8.0
CAMERA_FAULT_EVERY_S, PROCESS_FAULT_EVERY_S = 20.0, 60.0
WARM_UP_SHARE = 0.15


@dataclass
class Site:
    server: Server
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
            self.server.result(name, lambda new: datetime.fromisoformat(new["time"]) > now and finds_the_person(new))

    def use(self) -> dict[str, float]:
        processes = [self.server.process, *self.server.workers()]
        return {
            "memory_mib": sum(process.memory_info().rss for process in processes) / 2**20,
            "threads": sum(process.num_threads() for process in processes),
            "descriptors": sum(process.num_fds() for process in processes),
        }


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


def _restart(site: Site) -> None:
    site.server.restart()
    site.see_people(site.cameras)


def inject(
    site: Site, faults: list[Callable[[Site, str], None]], every_s: float, for_s: float
) -> list[dict[str, float]]:
    """What the service's processes use after each fault."""
    use, photo = [], encoded(scene(size=SIZE))
    rounds = zip(range(round(for_s / every_s)), itertools.cycle(faults), itertools.cycle(site.cameras))
    started = time.monotonic()
    for number, fault, name in rounds:
        fault(site, name)
        site.server.http.post("/v1/detect", content=photo).raise_for_status()
        site.server.http.get(f"/v1/streams/{name}/snapshot.jpg").raise_for_status()
        time.sleep(max(0, started + (number + 1) * every_s - time.monotonic()))
        use.append(site.use())
    return use


def build_site(stack: ExitStack) -> Site:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    rtsp = stack.enter_context(RtspServer(folder))
    site = Site(stack.enter_context(Server(folder)).ready(), {}, {})
    for number, codec in zip(range(STREAMS), itertools.cycle(["libx264", "libx265", "libx264", "mjpeg"])):
        name = f"camera{number}"
        site.cameras[name] = stack.enter_context(RtspCamera(rtsp, name, codec=codec, fps=CAMERA_FPS, size=SIZE))
        site.cables[name] = stack.enter_context(Cable(rtsp.port))
        site.server.add(name, site.cables[name].url(name), fps=SEARCH_FPS)
    site.see_people(site.cameras)
    return site


def soak(site: Site, total_s: float) -> dict[str, object]:
    use = inject(site, [silence, cut, damage], CAMERA_FAULT_EVERY_S, total_s * 2 / 3)
    streams, unplanned = site.server.streams(), site.server.log.count("starting another")
    load = os.getloadavg()[2]
    inject(site, [kill_worker, freeze_worker, kill_service], PROCESS_FAULT_EVERY_S, total_s / 3)
    warm = round(WARM_UP_SHARE * len(use))
    return {
        "minutes_between_first_and_last_use": (len(use) - 1 - warm) * CAMERA_FAULT_EVERY_S / 60,
        "use_first_last_most": {
            key: [round(value, 1) for value in (use[warm][key], use[-1][key], max(each[key] for each in use))]
            for key in use[0]
        },
        "frames_processed": sum(stream["frames_processed"] for stream in streams),
        "frames_dropped": sum(stream["frames_dropped"] for stream in streams),
        "unplanned_worker_deaths": unplanned,
        "load_average": round(load, 1),
        "seconds": {
            what: {"times": len(times), "median": round(statistics.median(times), 1), "worst": round(max(times), 1)}
            for what, times in site.seconds.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes = parser.parse_args().minutes
    random.seed(0)
    with ExitStack() as stack:
        print(json.dumps(soak(build_site(stack), 60 * minutes), indent=2))


if __name__ == "__main__":
    main()
