"""The report's figures, on a real database with made-up times."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from app.delivery.weekly import last_monday
from app.domain.results import Detection, FrameResult
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.records.occupancy import OccupancyLog
from app.records.report import page
from app.records.report.gathering import gather
from app.records.report.period import Period
from app.records.retention import DAY_MS
from app.store import counts, incidents, schema, streams
from app.store.events import HOUR_MS
from app.store.opening import DATABASE
from app.store.times import from_ms, to_ms
from tests.app.records.test_evidence_retention import add_incident
from tests.app.records.test_records import DOOR, NOW_MS, Records
from tests.app.store.test_released import unpack

GATE = StreamSpec(name="gate", source="a.mp4", lines=[DOOR])
BLANK = FrameResult(source="gate", frame=0, width=1, height=1, windows=0, cpu_ms=0, detections=[])


@pytest.fixture
def records(tmp_path):
    records = Records(tmp_path)
    yield records
    records.database.close()


def report_of(records, since_ms, until_ms, zone="UTC", spec=GATE):
    site = SiteSettings(name="<b>Tür</b>", time_zone=zone)
    period = Period(since_ms, until_ms, 2**50, site.zone)
    return asyncio.run(gather(records.database, site, period, [(spec, 2**50)], ()))


def watch(records, start_ms, seconds, **fields):
    log = OccupancyLog(records.database)
    for second in range(seconds + 1):
        log.add(BLANK.model_copy(update={"time": from_ms(start_ms + 1000 * second), **fields}), interval_s=1)
    log.save()


@pytest.mark.parametrize(
    ("zone", "first"),
    [
        ("Europe/London", "2030-10-26"),
        ("America/Santiago", "2030-09-07"),
        ("Asia/Kathmandu", "2030-01-01"),
        ("Australia/Lord_Howe", "2030-10-05"),
    ],
)
def test_hours_agree_with_a_plain_count_whatever_the_clocks_do(records, zone, first):
    start, random = datetime.fromisoformat(first).replace(tzinfo=ZoneInfo(zone)), np.random.default_rng(0)
    since_ms, until_ms = to_ms(start), to_ms(start + timedelta(days=3))
    expected = np.zeros((24, 5))  # due, watched, person-seconds, peak, crossings

    def fill(connection):
        counts.follow_lines("gate", [DOOR], 0, connection)
        for time_ms in range(since_ms - HOUR_MS, until_ms + HOUR_MS, counts.BUCKET_MS):
            hour = (
                expected[from_ms(time_ms).astimezone(start.tzinfo).hour] if since_ms <= time_ms < until_ms else [0] * 5
            )
            hour[0] += 300
            if people := int(random.integers(9)):
                counts.save_watched("gate", [(time_ms, time_ms + 200_000)], connection)
                counts.add_occupancy("gate", [counts.Occupancy(time_ms, 200, 200 * people, people)], connection)
                counts.add_crossing("gate", DOOR, "person", "in", time_ms, connection)
                hour[1:] = hour[1] + 200, hour[2] + 200 * people, max(hour[3], people), hour[4] + 1

    records.run(fill)
    report = report_of(records, since_ms, until_ms, zone)
    (camera,), (due, watched, person_s, peaks, crossings) = report.cameras, expected.T
    found = [(each.watched_share, each.mean, each.peak) for each in camera.people.hours]
    assert np.allclose(found, np.column_stack([watched / due, person_s / watched, peaks]), atol=1e-3)
    assert [each.inward for each in camera.lines[0].hours] == crossings.tolist()
    assert (report.watched_s, report.unwatched_s, len(report.days)) == (sum(watched), sum(due - watched), 3)


def test_gear_has_its_denominator_and_unwatched_hours_are_unknown(records):
    records.run(counts.follow_lines, "gate", [DOOR], NOW_MS + HOUR_MS)
    seen = [
        ("person", "worn", "not_worn"),
        ("person", "worn", "unknown"),
        ("person", None, "worn"),
        ("van", None, None),
    ]
    crowd = [
        Detection(label=label, score=1, box=(0, 0, 1, 1), helmet=helmet, vest=vest) for label, helmet, vest in seen
    ]
    watch(records, NOW_MS, 360, detections=crowd)
    report = report_of(records, NOW_MS, NOW_MS + 2 * HOUR_MS)
    assert report.people.helmet.model_dump() == {"worn_s": 720, "not_worn_s": 0, "unknown_s": 360}
    assert report.people.vest.model_dump() == {"worn_s": 360, "not_worn_s": 360, "unknown_s": 360}
    assert [(each.watched_share, each.mean) for each in report.people.hours[:3]] == [(0.1, 3), (0, None), (None, None)]
    assert (report.cameras[0].lines[0].inward, report.watched_share) == (None, 0.05)  # it was drawn after the watch
    assert "Helmets: 66.7% worn, 0% not worn, 33.3% unknown." in page.summary(report)
    assert "&lt;b&gt;Tür&lt;/b&gt;: report" in page.render(report) and "<b>Tür" not in page.render(report)


def test_an_hour_with_no_gap_reads_as_whole_though_frames_straddle_its_ends(records):
    watch(records, NOW_MS - 100, 1800)
    watch(records, NOW_MS + 1_799_900, 1801)
    report = report_of(records, NOW_MS, NOW_MS + HOUR_MS)
    assert (report.watched_share, report.people.hours[0].watched_share) == (1, 1)


def test_a_camera_is_judged_from_when_it_was_added_and_watches_without_looking_for_people(records):
    records.run(streams.save, streams.StoredStream(GATE, any_file=False))
    records.run(lambda connection: connection.execute("UPDATE additions SET time_ms = ?", (NOW_MS - 100_000,)))
    watch(records, NOW_MS - 100_000, 75, seeks_people=False)
    report = report_of(records, NOW_MS - 2 * DAY_MS, NOW_MS)
    assert (report.cameras[0].watched_by_day, report.unwatched_s, report.people) == ([None, 0.75], 25, None)
    assert "watched 75.0%" in page.render(report).lower()


def test_incidents_are_counted_after_retention_has_deleted_them(records):
    for days in 40, 35, 1:
        add_incident(records, NOW_MS - days * DAY_MS)
    records.run(lambda connection: connection.execute("UPDATE incidents SET state = 'false_alarm' WHERE id = 1"))
    before = report_of(records, NOW_MS - 41 * DAY_MS, NOW_MS)
    records.prune()
    assert len(records.run(incidents.page, incidents.IncidentSelection())) == 1
    assert report_of(records, NOW_MS - 41 * DAY_MS, NOW_MS) == before
    assert "gate, since removed" in page.render(before.model_copy(update={"cameras": []}))
    (place,) = before.incidents.places
    assert (place.zone, place.total, place.open, place.false_alarm, place.types) == (
        "pit",
        3,
        2,
        1,
        {"zone_entered": 3},
    )


def test_what_a_release_counted_is_reported_with_its_gear_unknown(tmp_path):
    history = unpack("0.2.0", tmp_path)["history"]
    records = Records(tmp_path)
    spec = records.run(streams.load)[0].spec
    report = report_of(records, *(to_ms(datetime.fromisoformat(history[end])) for end in ("since", "until")), spec=spec)
    records.database.close()
    lines = {line.name: (line.inward, line.outward) for line in report.cameras[0].lines}
    assert lines == {"gate": (2, 0), "Tür": (0, 2), "old": (1, 0)}
    assert report.people.helmet.unknown_s == report.people.person_s > 0


def test_schema_4_gives_a_lines_counts_to_its_label(tmp_path):
    spec = GATE.model_copy(update={"lines": [DOOR.model_copy(update={"labels": ["vehicle"]})]})
    with closing(sqlite3.connect(tmp_path / DATABASE)) as connection, connection:
        schema.migrate(connection, 4)
        connection.execute("INSERT INTO streams VALUES ('gate', ?, 0, 0, 'a')", (spec.model_dump_json(),))
        connection.execute("INSERT INTO counters VALUES (1, 'gate', '1', 'door', 0, -1, 3, 4, 5, NULL)")
    records = Records(tmp_path)
    assert records.run(counts.totals, "gate") == {"1": {"vehicle": (3, 4, 5)}}
    records.database.close()


@pytest.mark.parametrize(("time", "monday"), [("05-19T23:00", 13), ("05-20T05:59", 13), ("05-20T06:00", 20)])
def test_the_week_turns_on_monday_morning_at_the_site(time, monday):
    local = datetime.fromisoformat(f"2030-{time}").replace(tzinfo=ZoneInfo("Pacific/Auckland"))
    assert last_monday(to_ms(local), local.tzinfo) == date(2030, 5, monday)
