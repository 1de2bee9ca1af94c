"""Eight RTSP cameras and a real service, with faults injected: `python -m benchmarks.soak [--minutes 30]`.

For the first two thirds only the cameras fail, four at a time, so that the same processes live long enough to show a
leak. In the last third the processes and the disk fail. Uploads and subscribers come and go throughout. Every
fault occurs at least once, and a wrong response to any ends the run.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.soak_faults import (
    CAMERA_FAULTS,
    CAMERA_FPS,
    PROCESS_FAULTS,
    SEARCH_FPS,
    SIZE,
    SLOW_FILE,
    Fault,
    Site,
    live_scene,
)
from tests.app.media.test_video import read
from tests.app.support.cameras import Cable, RtspCamera, RtspServer
from tests.app.support.media import encoded, scene, write_video
from tests.app.support.namespaces import small_disk
from tests.app.support.server import Server
from tests.app.support.yard import write_walk

STREAMS = 8
FAULTS_AT_ONCE = 4
DISK_MIB = 512
WARM_UP_SHARE = 0.15


def inject(site: Site, faults: list[Fault], at_once: int, for_s: float) -> list[dict[str, float]]:
    """What the service's processes use after each round of faults."""
    use, photo, ends_s = [], encoded(scene(size=SIZE)), time.monotonic() + for_s
    turns = zip(itertools.cycle(faults), itertools.cycle(site.cameras))
    with ThreadPoolExecutor(at_once) as pool:
        while time.monotonic() < ends_s or len(use) * at_once < len(faults):
            started = [(pool.submit(fault, site, name), name) for fault, name in itertools.islice(turns, at_once)]
            for fault, name in started:
                fault.result()
                site.see_people([name])
                site.server.http.post("/v1/detect", content=photo).raise_for_status()
                site.server.http.get(f"/v1/streams/{name}/snapshot.jpg").raise_for_status()
            use.append(site.use())
    return use


def write_files(folder: Path) -> None:
    walk = [picture.frame.rgb for picture in read(write_walk(folder / "walk.mp4"))]
    write_video(folder / "walks.mp4", (walk + walk[::-1]) * 2)
    noise = np.random.default_rng(0).integers(0, 255, (30, 160, 192, 3), np.uint8)
    write_video(folder / SLOW_FILE, list(noise), codec="mjpeg", pix_fmt="yuvj420p")


def build_site(stack: ExitStack) -> Site:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    rtsp = stack.enter_context(RtspServer(folder))
    prefix, disk = stack.enter_context(small_disk(folder / "data", DISK_MIB))
    site = Site(stack.enter_context(Server(folder, prefix=prefix)).ready(), rtsp, disk, {}, {})
    write_files(site.server.media_dir)
    for number, codec in zip(range(STREAMS), itertools.cycle(["libx264", "libx265", "libx264", "mjpeg"])):
        name = f"camera{number}"
        camera = RtspCamera(rtsp, name, codec=codec, fps=CAMERA_FPS, groups=5, size=SIZE, picture=live_scene)
        site.cameras[name] = stack.enter_context(camera)
        site.cables[name] = stack.enter_context(Cable(rtsp.port))
        site.server.add(name, site.cables[name].url(name), fps=SEARCH_FPS)
    site.see_people(site.cameras)
    return site


def soak(site: Site, total_s: float) -> dict[str, object]:
    started_s = time.monotonic()
    use = inject(site, CAMERA_FAULTS, FAULTS_AT_ONCE, total_s * 2 / 3)
    camera_minutes = (time.monotonic() - started_s) / 60
    streams, unplanned = site.server.streams(), site.server.log.count("starting another")
    load = os.getloadavg()[2]
    inject(site, PROCESS_FAULTS, 1, started_s + total_s - time.monotonic())
    warm = round(WARM_UP_SHARE * len(use))
    return {
        "minutes_of_camera_faults": round(camera_minutes, 1),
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
