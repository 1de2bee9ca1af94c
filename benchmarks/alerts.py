"""A page of a million events, and the DeepStack route, over HTTP on loopback: `python -m benchmarks.alerts`."""

import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from deepstack.core import DeepstackObject

from app.store.database import Database
from app.store.events import HOUR_MS
from app.store.times import from_ms, now_ms
from benchmarks.harness import media_of, print_table
from tests.app.support.server import Server

EVENTS = 1_000_000
STEP_MS = 2000
REPEATS = 30
FRIGATE_SIDE = 320


def fill(connection: sqlite3.Connection) -> None:
    """Sixteen cameras over the last 23 days, in one statement."""
    connection.execute(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)"
        " INSERT INTO events (time_ms, stream, type, details)"
        " SELECT :now - (:count - i) * :step, 'camera-' || (i % 16),"
        " iif(i % 7, iif(i % 3, 'zone_entered', 'zone_left'), 'loitering'),"
        " json_object('zone', 'Under the crane', 'track_id', i, 'people', 2, 'frame', 20 * i) FROM n",
        {"count": EVENTS, "now": now_ms(), "step": STEP_MS},
    )
    connection.execute("INSERT INTO event_hours SELECT time_ms / ?, min(id), max(id) FROM events GROUP BY 1", [HOUR_MS])


def cost(server: Server, call: Callable[[], object], repeats: int = REPEATS) -> list[str]:
    """The median and 95th percentile of the wait, and the mean CPU of the service's processes."""

    def cpu_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in [server.process, *server.workers()])

    call()
    waits_ms, mark_s = [], cpu_s()
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        waits_ms.append(1000 * (time.perf_counter() - started))
    return [f"{value:.1f} ms" for value in (*np.percentile(waits_ms, [50, 95]), 1000 * (cpu_s() - mark_s) / repeats)]


def rows(server: Server) -> Iterator[list[str]]:
    since, until = (from_ms(now_ms() - hours * HOUR_MS).isoformat() for hours in (300, 276))
    queries = {
        "The newest 100": {"order": "desc"},
        "1,000 from the middle": {"after": EVENTS // 2, "limit": 1000},
        "1,000 of one camera and type": {"stream": "camera-3", "type": "loitering", "limit": 1000},
        "1,000 of one camera on one day": {"stream": "camera-3", "since": since, "until": until, "limit": 1000},
        "A type that never occurs": {"stream": "camera-3", "type": "crowding"},
    }
    for name, query in queries.items():
        yield [name, *cost(server, lambda query=query: server.http.get("/v1/events", params=query).raise_for_status())]
    paths = sorted(media_of("site-test").iterdir())[::4]
    photos = (cv2.resize(cv2.imread(str(path)), (FRIGATE_SIDE, FRIGATE_SIDE)) for path in paths)
    jpegs = cycle([cv2.imencode(".jpg", photo)[1].tobytes() for photo in photos])
    client = DeepstackObject("127.0.0.1", server.http.base_url.port, server.token)
    yield ["DeepStack, 320x320", *cost(server, lambda: client.detect(next(jpegs)), len(paths))]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        database = Database(server.data_dir)
        database.submit(fill).result()
        database.close()
        started_s = time.process_time()
        Database(server.data_dir).close()
        size = sum(path.stat().st_size for path in server.data_dir.iterdir())
        print(
            f"{size / EVENTS:.0f} bytes an event; {time.process_time() - started_s:.1f} s of CPU to open the database"
        )
        with server:
            print_table(["Request", "Median", "p95", "CPU"], rows(server.ready()))


if __name__ == "__main__":
    main()
