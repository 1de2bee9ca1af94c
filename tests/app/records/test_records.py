"""Events, retention and counts on a real database, with made-up times."""

import asyncio
import csv
import io
import os
import shutil
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.destinations import Destination
from app.domain.events import Event, EventDetails
from app.domain.results import Detection, FrameResult
from app.domain.shapes import Line
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.records import csv as csv_export
from app.records import reports
from app.records.event_log import Entry, EventLog
from app.records.occupancy import OccupancyLog
from app.records.retention import DAY_MS, Retention
from app.store import counts, destinations, events, streams
from app.store.database import Database
from app.store.events import HOUR_MS, Selection
from app.store.opening import DATABASE
from app.store.snapshots import Snapshots
from app.store.times import from_ms

NOW_MS = 20_000 * DAY_MS
ENTERED = EventDetails(type="zone_entered", zone="pit")
DOOR = Line(id="1", name="door", points=[(0.5, 1), (0.5, 0)])


class Records:
    def __init__(self, folder):
        self.database, self.snapshots = Database(folder), Snapshots(folder)
        self.event_log = EventLog(self.database, self.snapshots)

    def run(self, work, *arguments):
        return self.database.submit(partial(work, *arguments)).result()

    def record(self, times_ms, jpeg=None):
        async def store():
            await self.event_log.open()
            for time_ms in times_ms:
                self.event_log.record(Entry("gate", time_ms, [ENTERED], jpeg))
            await self.event_log.store_held()

        asyncio.run(store())

    def prune(self, **limits):
        """Returns each remaining event's id, and whether it has its picture. The number that goes was foretold."""
        retention = Retention(SiteSettings(**limits), self.snapshots, NOW_MS)
        before, excess = self.run(events.count), self.run(retention.excess)
        while self.run(retention.prune):
            pass
        assert before - self.run(events.count) == excess.events
        kept = {event.id: bool(event.snapshot) for event in self.run(events.page, Selection(limit=1000))}
        files = {int(path.stem) for path in self.snapshots.path(0).parents[1].rglob("*.jpg")}
        assert files == {event_id for event_id in kept if kept[event_id]}
        return kept


@pytest.fixture
def records(tmp_path):
    records = Records(tmp_path)
    yield records
    records.database.close()


def add_many(rows, connection):
    for stream, kind, time_ms in rows:
        events.add(stream, time_ms, EventDetails(type=kind), connection)


STREAMS, TYPES, TIMES = st.sampled_from("ab"), st.sampled_from(["loitering", "crowding"]), st.integers(0, 5 * HOUR_MS)


def test_pages_agree_with_a_plain_filter_even_if_the_clock_was_set_back(records):
    rows = [("ab"[i % 2], ["loitering", "crowding"][i % 3 > 0], i * 7 % 50 * HOUR_MS // 10) for i in range(80)]
    records.run(add_many, rows)

    @settings(max_examples=150)
    @given(*(st.none() | each for each in (STREAMS, TYPES, TIMES, TIMES)), st.integers(0, 80), st.booleans())
    def check(stream, kind, since_ms, until_ms, after, newest_first):
        expected = [
            event_id
            for event_id, row in enumerate(rows, 1)
            if stream in (None, row[0]) and kind in (None, row[1]) and event_id > after
            if (since_ms or 0) <= row[2] and (until_ms is None or row[2] < until_ms)
        ]
        page = records.run(events.page, Selection(stream, kind, after, 999, since_ms, until_ms, newest_first, 7))
        assert [event.id for event in page] == sorted(expected, reverse=newest_first)[:7]

    check()


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_page_does_not_read_what_it_does_not_return(records, newest_first):
    """Counted in SQLite's instructions. Reading every row would take over 20,000."""
    records.run(add_many, [("ab"[i % 2], ["loitering", "crowding"][i % 2], i * HOUR_MS // 50) for i in range(5000)])

    def instructions(wanted, connection):
        counted = []
        connection.set_progress_handler(lambda: counted.append(1), 100)
        events.page(Selection(**wanted, newest_first=newest_first, limit=10), connection)
        connection.set_progress_handler(None, 0)
        return 100 * len(counted)

    hours = {"since_ms": 50 * HOUR_MS, "until_ms": 60 * HOUR_MS}
    for wanted in (
        {},
        {"stream": "c"},
        {"type": "test"},
        {"stream": "a", "type": "crowding"},
        {"zone": "a"},
        {"label": "a"},
        hours,
    ):
        assert records.run(instructions, wanted) < 1000, wanted


def test_retention_by_age(records):
    records.record([NOW_MS - days * DAY_MS for days in (40, 31, 29, 0)], b"jpeg")
    assert records.prune() == {3: True, 4: True}


def test_retention_by_size_drops_the_oldest_pictures_and_then_the_oldest_events(records):
    records.record([NOW_MS] * 8, bytes(100_000))
    assert records.prune(retention_mb=0.25) == {each: each > 6 for each in range(1, 9)}
    assert records.prune(retention_mb=0.002) == {6: False, 7: False, 8: False}


def test_retention_keeps_what_a_destination_is_owed(records):
    records.record([0], b"jpeg")
    records.run(destinations.add, office := Destination(name="office", url="http://127.0.0.1:1"))
    records.record([0, 0], b"jpeg")
    assert records.prune() == {2: False, 3: False}
    records.run(destinations.save_progress, office, destinations.Progress(3))
    assert records.prune() == {}
    records.record([NOW_MS])
    assert records.prune() == {4: False}


def test_a_rebuilt_database_repeats_no_id(tmp_path):
    for _ in range(2):
        (tmp_path / DATABASE).unlink(missing_ok=True)
        records = Records(tmp_path)
        records.record([NOW_MS])
        (event,) = records.run(events.page, Selection())
        records.database.close()
    assert event.id > 1


def test_counts_survive_a_restart_and_the_check_that_comes_with_it(tmp_path):
    for starts in range(1, 3):
        records = Records(tmp_path)
        records.run(counts.follow_lines, "gate", [DOOR], NOW_MS)
        records.run(counts.add_crossing, "gate", DOOR, "person", "in", NOW_MS)
        records.run(counts.add_occupancy, "gate", [counts.Occupancy(NOW_MS, 1, 1, 1)])
        records.run(counts.save_watched, "gate", [(NOW_MS, NOW_MS + 1)])
        assert records.run(counts.totals, "gate") == {DOOR.id: {"person": (starts, 0, NOW_MS)}}
        records.database.close()


def test_time_before_a_camera_was_added_is_no_gap_and_an_edit_hides_none(records):
    def unwatched_s(since_ms, until_ms):
        return records.run(reports.history, "gate", [], since_ms, until_ms).unwatched_s

    records.run(streams.save, stored := streams.StoredStream(StreamSpec(name="gate", source="a.mp4"), any_file=False))
    added_ms = records.run(counts.added_ms, "gate")
    records.run(counts.follow_lines, "gate", [], added_ms + HOUR_MS)
    assert (unwatched_s(added_ms - DAY_MS, added_ms + 60_000), unwatched_s(0, added_ms - 1)) == (60, 0)
    records.run(counts.save_watched, "gate", [(added_ms - 9000, added_ms - 8000)])  # the clock was set back
    assert unwatched_s(0, added_ms) == 8
    records.run(streams.delete, stored.spec.name)
    assert records.run(counts.added_ms, "gate") is None


def test_a_crossing_that_is_stored_after_its_line_was_turned_round_counts_in_its_own_sense(records):
    turned = DOOR.model_copy(update={"points": DOOR.points[::-1]})
    for line in DOOR, turned:
        records.run(counts.follow_lines, "gate", [line], NOW_MS)
    records.run(counts.add_crossing, "gate", DOOR, "person", "in", NOW_MS)
    lines = records.run(reports.history, "gate", [turned], NOW_MS, NOW_MS + 1).lines
    assert [(line.inward, line.outward, line.retired) for line in lines] == [(0, 0, None), (1, 0, from_ms(NOW_MS))]
    records.run(counts.forget_history, "gate", NOW_MS + DAY_MS)
    assert records.run(counts.crossings, 1, 0, NOW_MS + DAY_MS) == []


def test_every_field_of_an_event_has_a_column_and_those_of_0_2_0_keep_their_places():
    columns = csv_export.header().strip("\ufeff\r\n").split(",")
    assert set(columns) == {*Event.model_fields, "local_time", "time_zone"}
    assert (columns.index("zone"), columns.index("snapshot")) == (5, 15)


def test_what_the_disk_refuses_can_be_read_at_once_and_is_stored_in_order(records):
    offline, online = (EventDetails(type=kind) for kind in ("camera_offline", "camera_online"))

    async def scenario():
        records.run(lambda connection: connection.execute("PRAGMA query_only = ON"))
        records.event_log.record(Entry("gate", NOW_MS, [offline], b"jpeg"))
        (sent,) = await anext(records.event_log.follow(Selection()))
        assert (sent.id, records.event_log.problems()) == (1, ["events waiting for the disk: 1"])
        records.run(lambda connection: connection.execute("PRAGMA query_only = OFF"))
        records.event_log.record(Entry("gate", NOW_MS, [online]))
        await records.event_log.store_held()
        assert records.event_log.problems() == []

    asyncio.run(scenario())
    stored = [(event.id, event.type, bool(event.snapshot)) for event in records.run(events.page, Selection())]
    assert stored == [(1, "camera_offline", True), (2, "camera_online", False)]


def test_a_truncated_log_repeats_no_id_and_is_reported(records, tmp_path):
    records.record([NOW_MS] * 3)
    copy = shutil.copytree(tmp_path, tmp_path / "copy")
    os.truncate(copy / f"{DATABASE}-wal", 0)
    after = Records(copy)
    after.record([NOW_MS])
    assert [event.id for event in after.run(events.page, Selection())] == [4]
    assert after.event_log.problems()[0].endswith("up to id: 3")
    after.database.close()


def test_silence_and_a_covered_lens_are_gaps_and_a_flicker_is_no_peak(records):
    occupancy, person = OccupancyLog(records.database), Detection(label="person", score=1, box=(0, 0, 1, 1))
    blank = FrameResult(source="gate", frame=0, width=1, height=1, windows=0, cpu_ms=0, detections=[])
    for tenth in [*range(100, 201), *range(300, 601)]:
        seen = {
            "detections": [person] * (9 if tenth == 150 else 2),
            "impaired": "covered" if 400 < tenth < 500 else None,
        }
        occupancy.add(blank.model_copy(update={"time": from_ms(NOW_MS + 100 * tenth), **seen}), interval_s=0.1)
        if tenth % 70 == 0:
            occupancy.save()
    occupancy.save()
    history = records.run(reports.history, "gate", [], NOW_MS, NOW_MS + 70_000)
    assert [(gap.start.second, (gap.end - gap.start).seconds) for gap in history.gaps] == [
        (s, 10) for s in (0, 20, 40, 0)
    ]
    assert history.unwatched_s == 40
    assert [(bucket.watched_s, bucket.mean, bucket.peak) for bucket in history.people] == [(30, 2.02, 2)]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('=+-@",\n\r\t'), min_size=1))
def test_any_name_is_one_cell_and_never_a_formula(name):
    event = Event(id=1, time=from_ms(NOW_MS), stream="gate", type="zone_entered", zone=name)
    (row,) = csv.DictReader(io.StringIO(csv_export.header() + csv_export.rows([event], None), newline=""))
    assert row["zone"] == (f"'{name}" if name[0] in "=+-@\t\r" else name)
