"""The time that a report takes on a full site, and how long it holds up the event loop and the database.

python benchmarks/report.py FOLDER [CAMERAS] [DAYS]; the made-up history in FOLDER is kept for the next run.
"""

import asyncio
import sqlite3
import sys
import time
from functools import partial
from pathlib import Path

from app.domain.shapes import Line
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.records.report import page
from app.records.report.gathering import gather
from app.records.report.period import Period
from app.records.retention import DAY_MS
from app.store import counts
from app.store.database import Database
from app.store.events import HOUR_MS

END_MS = 22_055 * DAY_MS
GATE = Line(id="1", name="Turnstile", points=((0.5, 1), (0.5, 0)))
# Every hour of every camera, with people and crossings by day. Only the sums by hour are made.
_HOURS = (
    "WITH hours(ms) AS (VALUES (:since) UNION ALL SELECT ms + 3600000 FROM hours WHERE ms + 3600000 < :until),"
    " busy AS (SELECT ms, max(0, 7 - abs(ms / 3600000 % 24 - 11)) * (1 + ms / 3600000 % 5 / 4.0) AS n FROM hours) "
)
_FILL = (
    "INSERT INTO hourly_occupancy SELECT stream, ms, 3600, n * 3600, round(2 * n), n * 2400, n * 200, n * 1500, n * 900"
    " FROM busy CROSS JOIN counters",
    "INSERT INTO hourly_crossings SELECT id, ms, round(n * 3), round(n * 2) FROM busy CROSS JOIN counters WHERE n",
    "INSERT INTO watched SELECT stream, ms, ms + 86400000 - (ms / 86400000 % 7 = id % 7) * id % 4 * 7200000"
    " FROM busy CROSS JOIN counters WHERE ms % 86400000 = 0",
    "INSERT INTO expired_incidents SELECT ms, stream, 'Crane', '2', iif(ms % 7, 'zone_entered', 'loitering'),"
    " iif(ms % 7 < 4, 'acknowledged', iif(ms % 7 < 6, 'false_alarm', 'open'))"
    " FROM busy CROSS JOIN counters WHERE n > 9",
)


def fill(specs: list[StreamSpec], days: int, connection: sqlite3.Connection) -> None:
    if not counts.counters(specs[0].name, connection):
        for spec in specs:
            counts.follow_lines(spec.name, spec.lines, 0, connection)
        for statement in _FILL:
            connection.execute(_HOURS + statement, {"since": END_MS - days * DAY_MS, "until": END_MS - HOUR_MS + 1})


async def measure(database: Database, specs: list[StreamSpec], days: int) -> None:
    async def make() -> str:
        site = SiteSettings(name="Riverside", time_zone="UTC")
        period = await asyncio.to_thread(Period, END_MS - days * DAY_MS, END_MS, END_MS, site.zone)
        report = await gather(database, site, period, [(spec, END_MS) for spec in specs], ())
        return await asyncio.to_thread(page.render, report)

    wall_s, cpu_s, making, loop_s, database_s = (
        time.perf_counter(),
        time.process_time(),
        asyncio.create_task(make()),
        0.0,
        0.0,
    )
    while not making.done():
        start_s = time.perf_counter()
        await asyncio.sleep(0.01)
        woken_s = time.perf_counter()
        await database.run(lambda _: None)
        loop_s, database_s = max(loop_s, woken_s - start_s - 0.01), max(database_s, time.perf_counter() - woken_s)
    size = (database.folder / f"{days}.html").write_bytes(making.result().encode())
    print(
        f"{days} days: {time.perf_counter() - wall_s:.2f} s ({time.process_time() - cpu_s:.2f} s of CPU);"
        f" {size // 1000} kB; longest waits: the loop {1000 * loop_s:.0f} ms, the database {1000 * database_s:.0f} ms"
    )


def main(folder: str, cameras: str = "64", days: str = "365") -> None:
    specs = [StreamSpec(name=f"camera-{number + 1}", source="a.mp4", lines=[GATE]) for number in range(int(cameras))]
    database = Database(Path(folder))
    database.submit(partial(fill, specs, int(days))).result()
    for length in 7, int(days):
        asyncio.run(measure(database, specs, length))
    database.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
