"""`mspw detect` on ever more pixels and people: `python -m benchmarks.scaling [MODEL...]`."""

import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Annotated

import psutil
import typer

from app.capacity.clips import Camera
from app.capacity.yard import yard_frames
from benchmarks.harness import print_table
from benchmarks.scenes import SIZES, clip, resized
from detector.catalog import DEFAULT_MODEL
from detector.frame import Frame
from tests.app.support.server import MSPW

SCENES = {"empty": "clips/empty-1080p.mp4", "one worker": "clips/worker-zone.mp4", "crowd": "mot16-02"}


def detect(model: str, video: Path) -> list[str]:
    started_s = time.monotonic()
    with psutil.Popen([MSPW, "detect", "--model", model, video], stdout=subprocess.PIPE) as command:
        arrivals = [(time.monotonic(), json.loads(line), command.memory_info().rss) for line in command.stdout]
    times, lines, memory = zip(*arrivals, strict=True)
    return [
        f"{mean(len(line['detections']) for line in lines):.0f}",
        f"{mean(line['cpu_ms'] for line in lines[1:]):.1f} ms",
        f"{1000 * (times[-1] - times[0]) / (len(lines) - 1):.1f} ms",
        f"{times[0] - started_s:.1f} s",
        f"{max(memory) / 2**20:.0f}",
    ]


def videos() -> Iterator[tuple[str, Path]]:
    for (scene, name), (width, height) in itertools.product(SCENES.items(), SIZES):
        yield f"{scene}, {width}x{height}", resized(name, (width, height))
    for people in 6, 60:
        frames = map(Frame, itertools.islice(yard_frames(10, people), 50))
        yield f"{people} drawn people, 1280x720", clip(f"yard-{people}", frames, Camera(1280, 720, 10))


def main(models: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for model in models or [DEFAULT_MODEL]:
        header = [f"`{model}`", "Found", "CPU a frame", "With decoding", "First result", "MiB"]
        print_table(header, ([name, *detect(model, video)] for name, video in videos()))


if __name__ == "__main__":
    typer.run(main)
