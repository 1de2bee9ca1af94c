"""Each thing that users call over HTTP, and start-up, on loopback: `python -m benchmarks.interfaces [PART...]`."""

import http.client
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from deepstack.core import DeepstackObject

from app.store.database import Database
from app.store.events import HOUR_MS
from app.store.times import from_ms, now_ms
from benchmarks.harness import SHARED, media_of, print_table
from benchmarks.scenes import SIZES, frames_of, plaza, resized
from detector.catalog import installed_models
from tests.app.support.server import Server, receive

REPEATS = 30
SPAN_MS = 23 * 24 * HOUR_MS
COSTS = ["Median", "p95", "The service's CPU"]


def waits_ms(call: Callable[[], object], repeats: int) -> list[float]:
    waits = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        waits.append(1000 * (time.perf_counter() - started))
    return waits


def cost(server: Server, call: Callable[[], object], repeats: int = REPEATS) -> list[str]:
    """After a call for each worker, which may have a model to load."""
    waits_ms(call, 2)
    mark_s, waits = server.cpu_s(), waits_ms(call, repeats)
    cpu_ms = 1000 * (server.cpu_s() - mark_s) / repeats
    return [f"{value:.1f} ms" for value in (*np.percentile(waits, [50, 95]), cpu_ms)]


def poster(server: Server, jpegs: list[bytes], query: str = "") -> Callable[[], None]:
    """The plainest client, since it shares the machine."""
    connection, bodies = http.client.HTTPConnection("127.0.0.1", server.http.base_url.port), cycle(jpegs)

    def post() -> None:
        connection.request("POST", f"/v1/detect?{query}", next(bodies), {"Authorization": f"Bearer {server.token}"})
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 200, text

    return post


def jpeg_of(bgr: np.ndarray, size: tuple[int, int]) -> bytes:
    return cv2.imencode(".jpg", cv2.resize(bgr, size), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def photos(folder: Path) -> None:
    originals = [cv2.imread(str(path)) for path in sorted(media_of("voc-test").iterdir())[::3]]
    vga, small = ([jpeg_of(each, size) for each in originals] for size in ((640, 480), (320, 320)))
    with Server(folder, workers=2) as server:
        client, crops = DeepstackObject("127.0.0.1", server.ready().http.base_url.port, server.token), cycle(small)
        calls = {
            "`POST /v1/detect`, 640x480": poster(server, vga),
            "DeepStack, 320x320": lambda: client.detect(next(crops)),
        }
        print_table(["Request", *COSTS], ([name, *cost(server, call, 200)] for name, call in calls.items()))
        with ThreadPoolExecutor(4) as clients:
            started_s = time.perf_counter()
            waits = np.concatenate([*clients.map(waits_ms, [poster(server, vga) for _ in range(4)], [200] * 4)])
        rate = len(waits) / (time.perf_counter() - started_s)
        print(f"\nFour clients at 640x480: {rate:.0f} a second, p95 {np.percentile(waits, 95):.1f} ms")


def models(folder: Path) -> None:
    """The median wait for a photo of an empty site, and of a crowd."""
    scenes = [next(frames_of(name)).rgb[..., ::-1] for name in ("clips/empty-1080p.mp4", "mot16-02")]
    jpegs = [[jpeg_of(scene, size) for scene in scenes] for size in SIZES]
    with Server(folder) as server:
        (server.data_dir / "models").mkdir()
        (server.data_dir / "models" / "person_final.mat").symlink_to(SHARED / "dpm/voc-release5/person_final.mat")
        server.ready()

        def row(model: str) -> Iterator[str]:
            yield f"`{model}`"
            for pair in jpegs:
                calls = (poster(server, [jpeg], f"model={model}") for jpeg in pair)
                yield ", ".join(f"{np.median(waits_ms(call, 4)[1:]):.0f}" for call in calls)

        names = [*installed_models(), "person_final.mat"]
        print_table(["ms: empty, crowd", *(f"{w}x{h}" for w, h in SIZES)], (list(row(name)) for name in names))


def previews(folder: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for width, height in SIZES[::2]:
            video = resized("clips/worker-zone.mp4", (width, height))
            (server.media_dir / video.name).write_bytes(video.read_bytes())
            server.add("camera", video.name, loop=True)
            server.result("camera")
            for route in "preview", "snapshot.jpg?max_width=640", "snapshot.jpg":
                call = partial(get, server, f"/v1/streams/camera/{route}")
                yield [f"`{route}` of {width}x{height}", *cost(server, call)[:2]]
            server.clear()

    with Server(folder) as server:
        server.ready()
        print_table(["Request", *COSTS[:2]], rows())


def get(server: Server, path: str, **query: object) -> None:
    server.http.get(path, params=query or None).raise_for_status()


def fill(count: int, connection: sqlite3.Connection) -> None:
    """Sixteen cameras over the last 23 days, in one statement."""
    connection.execute(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)"
        " INSERT INTO events (time_ms, stream, type, details)"
        " SELECT :now - (:count - i) * :step, 'camera-' || (i % 16),"
        " iif(i % 7, iif(i % 3, 'zone_entered', 'zone_left'), 'loitering'),"
        " json_object('zone', 'Under the crane', 'track_id', i, 'people', 2, 'frame', 20 * i) FROM n",
        {"count": count, "now": now_ms(), "step": SPAN_MS // count},
    )
    connection.execute("INSERT INTO event_hours SELECT time_ms / ?, min(id), max(id) FROM events GROUP BY 1", [HOUR_MS])


def with_events(folder: Path, count: int) -> Server:
    server = Server(folder, workers=2)
    database = Database(server.data_dir)
    database.submit(partial(fill, count)).result()
    database.close()
    return server


def events(folder: Path) -> None:
    def rows(count: int) -> Iterator[list[str]]:
        since, until = (from_ms(now_ms() - hours * HOUR_MS).isoformat() for hours in (300, 276))
        queries = {
            "The newest 100": {"order": "desc"},
            "1,000 from the middle": {"after": count // 2, "limit": 1000},
            "1,000 of one camera and type": {"stream": "camera-3", "type": "loitering", "limit": 1000},
            "1,000 of one camera on one day": {"stream": "camera-3", "since": since, "until": until, "limit": 1000},
            "A type that never occurs": {"stream": "camera-3", "type": "crowding"},
        }
        with with_events(folder / str(count), count) as server:
            server.ready()
            for name, query in queries.items():
                yield [f"{count:,}", name, *cost(server, partial(get, server, "/v1/events", **query))]

    print_table(["Stored", "Request", *COSTS], (row for count in (100_000, 1_000_000) for row in rows(count)))


def start(folder: Path) -> None:
    def to_first_detection(server: Server) -> float:
        started_s = time.monotonic()
        with server, server.socket(f"/v1/streams/{video.stem}/ws") as socket:
            while not receive(socket, "detections")["detections"]:
                pass
            return time.monotonic() - started_s

    def rows() -> Iterator[list[str]]:
        for count in 1, 1_000_000:
            server = with_events(folder / str(count), count)
            server.arguments = [video]
            times = sorted(to_first_detection(server) for _ in range(5))
            yield [f"Kernels cached, events stored: {count:,}", f"{times[2]:.1f} s", f"{times[-1]:.1f} s"]

    video = plaza(10)
    print_table(["Start to first detection", "Median", "Worst of 5"], rows())


def first_start(folder: Path) -> None:
    started_s = time.monotonic()
    with Server(folder, plaza(10), workers=2, environment={"NUMBA_CACHE_DIR": str(folder / "kernels")}) as server:
        server.ready().result(plaza(10).stem)
        print(f"\nFirst start: {time.monotonic() - started_s:.0f} s\n{server.log}")


PARTS = {part.__name__: part for part in (start, first_start, photos, models, previews, events)}


def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    typer.run(main)
