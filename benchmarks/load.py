"""Many 720p cameras through a real service to WebSocket clients: `python -m benchmarks.load`.

Name rows as MODEL:RATE:CAMERAS to run only those. The clients share the machine with the service.
"""

import asyncio
import json
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Annotated

import numpy as np
import typer
from websockets.asyncio.client import connect

from benchmarks import yolox
from benchmarks.harness import Line, print_table, scores_where_searched
from benchmarks.scenes import PLAZA, PLAZA_FRAMES, PLAZA_ZOOM, plaza
from tests.app.support.server import Server

ROWS = [f"person:{row}" for row in ("10:1", "10:12", "10:16")]
ROWS += ["yolox-640:10:8"]
SETTLE_S = 4


async def follow(server: Server, name: str, seconds: float) -> list[tuple[float, str]]:
    """Each message and when it came. They are parsed afterwards, to leave the CPU to the service."""
    url, heard = f"{server.url.replace('http', 'ws')}/v1/streams/{name}/ws", []
    async with connect(url, additional_headers={"Authorization": f"Bearer {server.token}"}) as socket:
        deadline = time.time() + seconds
        while (now := time.time()) < deadline:
            text = await asyncio.wait_for(socket.recv(), 10 + deadline - now)
            heard.append((time.time(), text))
    return heard


async def follow_all(server: Server, names: list[str], seconds: float) -> list[list[Line]]:
    heard = await asyncio.gather(*(follow(server, name, seconds) for name in names))
    messages = [[json.loads(text) | {"heard": when} for when, text in each] for each in heard]
    return [[line for line in each if line["type"] == "detections"] for each in messages]


def accuracy(lines: list[Line], rate: int) -> tuple[float, float]:
    """Precision and recall of what a client was sent, over the frames that it was sent."""
    by_frame = {((line["frame"] + 1) * 10 - 1) // rate % PLAZA_FRAMES: line["detections"] for line in lines}
    shrunk = [
        {"frame": frame, "detections": [each | {"box": [side / PLAZA_ZOOM for side in each["box"]]} for each in found]}
        for frame, found in by_frame.items()
    ]
    scores = scores_where_searched(PLAZA, shrunk)
    return scores["precision"], scores["recall"]


def measure(server: Server, row: str, seconds: float) -> list[str]:
    model, rate, count = row.split(":")
    names, video = [f"camera-{number}" for number in range(int(count))], plaza(int(rate))
    (server.media_dir / video.name).write_bytes(video.read_bytes())
    for name in names:
        server.add(name, video.name, loop=True, models=[model])
        server.wait_for(name, "live")
    time.sleep(SETTLE_S)
    started_s, spent_s = time.monotonic(), server.cpu_s()
    streams = asyncio.run(follow_all(server, names, seconds))
    cores = (server.cpu_s() - spent_s) / (time.monotonic() - started_s)
    memory = sum(process.memory_info().rss for process in [server.process, *server.workers()])
    waits = [line["heard"] - datetime.fromisoformat(line["time"]).timestamp() for lines in streams for line in lines]
    precision, recall = map(mean, zip(*(accuracy(lines, int(rate)) for lines in streams), strict=True))
    slowest = min((len(lines) - 1) / (lines[-1]["heard"] - lines[0]["heard"]) for lines in streams)
    figures = f"{slowest:.1f}", f"{cores:.2f}", f"{memory / 2**20:.0f}", f"{1000 * np.percentile(waits, 95):.0f} ms"
    return [f"`{model}`", rate, count, *figures, f"{precision:.3f}, {recall:.3f}"]


def on_a_fresh_service(row: str, seconds: float) -> list[str]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), workers=2, environment=yolox.install(Path(folder))) as server,
    ):
        return measure(server.ready(), row, seconds)


def main(rows: Annotated[list[str] | None, typer.Argument()] = None, seconds: float = PLAZA_FRAMES / 10) -> None:
    header = ["Model", "Camera fps", "Cameras", "Slowest fps", "Cores", "MiB", "p95 delay", "Precision, recall"]
    print_table(header, (on_a_fresh_service(row, seconds) for row in rows or ROWS))


if __name__ == "__main__":
    typer.run(main)
