"""What `mspw review` costs beside plain decoding: `python -m benchmarks.review`.

The recording is 1080p at 25 fps. People walk through its site for 14 s in every five minutes.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import av
import typer

from app.capacity.clips import Camera
from app.domain.sources import VideoFile
from app.media.recording import Recording, Sampler
from app.media.upright import Geometry
from app.media.video import Video
from benchmarks.harness import print_table
from benchmarks.scenes import at_rate, clip, frames_of

CAMERA = Camera(1920, 1080, 25)
VISIT_EVERY_S = 300


def recording(path: Path, minutes: int) -> Path:
    """Two clips are joined over and over, which is far quicker than encoding it all."""
    quiet, busy = (
        clip(Path(name).stem, at_rate(frames_of(name), CAMERA.rate), CAMERA)
        for name in ("clips/empty-1080p.mp4", "distant-1080p")
    )
    geometry, frames = Geometry(CAMERA.width, CAMERA.height, CAMERA.width / CAMERA.height, 0), itertools.count()
    with Video(VideoFile(str(quiet))) as first:
        encoding = first.encoding(None)
    with closing(Recording(path, encoding, geometry)) as out:
        time_s, visit_s = 0.0, VISIT_EVERY_S / 2
        while time_s < 60 * minutes:
            is_visit = time_s >= visit_s
            visit_s += VISIT_EVERY_S * is_visit
            with Video(VideoFile(str(busy if is_visit else quiet))) as video:
                sampler = Sampler(encoding, video.step_s)
                for packet in (each for each in video.packets() if each.size):
                    out.write(sampler.sample(packet, time_s := next(frames) / CAMERA.rate))
    return path


def decoding_s(path: Path) -> float:
    started_s = time.process_time()
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass
    return time.process_time() - started_s


def review_row(path: Path, workers: int, plain_s: float) -> list[str]:
    out, before = path.with_name(f"by-{workers}"), os.times()
    command = [Path(sys.executable).with_name("mspw"), "review", path, "--out", out, "--workers", str(workers)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    _, _, user_s, system_s, wall_s = (after - each for after, each in zip(os.times(), before, strict=True))
    incidents = json.loads((out / "incidents.json").read_text())["recordings"][0]["incidents"]
    return [str(workers), f"{wall_s:.1f} s", f"{(user_s + system_s) / plain_s:.2f}", str(len(incidents))]


def main(minutes: int = 10) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = recording(Path(folder, "night.mp4"), minutes)
        plain_s = decoding_s(path)
        rows = [review_row(path, workers, plain_s) for workers in sorted({1, os.cpu_count() or 1})]
    print(f"Decoding {minutes} minutes takes {plain_s:.1f} s of CPU.")
    print_table(["Workers", "Time", "CPU over that of decoding", "Incidents"], rows)


if __name__ == "__main__":
    typer.run(main)
