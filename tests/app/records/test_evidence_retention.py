"""What retention spares: the evidence of incidents, kept incidents, and what destinations are owed."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.destinations import Destination
from app.domain.events import EventDetails
from app.domain.site import SiteSettings
from app.records import storage
from app.records.event_log import Entry
from app.records.incident_log import IncidentLog
from app.records.retention import DAY_MS
from app.store import destinations, events, incidents
from app.store.events import Selection
from app.store.incident_files import IncidentFiles
from app.store.incidents import IncidentSelection
from app.store.times import from_ms
from tests.app.records.test_records import ENTERED, NOW_MS, Records

PICTURE = bytes(100_000)
OFFICE = {"name": "office", "url": "http://127.0.0.1:1"}


@pytest.fixture
def records(tmp_path):
    records = Records(tmp_path)
    yield records
    records.database.close()


def run(records, scenario):
    """`scenario` is given an incident log, in which every event is alerting."""

    async def main():
        log = IncidentLog(records.database)

        def submit(raised, jpeg, store):
            log.grouping.alert(raised[0], raised[0].time, jpeg)
            return log.save_with(store)

        await records.event_log.open()
        await log.open(0)
        plain, records.event_log.submit = records.event_log.submit, submit
        value = await scenario(log)
        records.event_log.submit = plain
        return value

    return asyncio.run(main())


def add_incident(records, time_ms, *, keep=False):
    """One that has ended, with 100 kB of picture and 100 kB of still."""

    async def scenario(log):
        records.event_log.record(Entry("gate", time_ms, [ENTERED], PICTURE))
        incident = log.grouping.latest["gate", "pit"]
        log.grouping.end(incident, from_ms(time_ms))
        await log.change(incident.id, None, keep, "me")
        IncidentFiles(records.database.folder).save_still(incident.id, PICTURE)
        records.run(incidents.set_file_bytes, incident.id, len(PICTURE))

    run(records, scenario)


def with_files(records):
    return sorted(IncidentFiles(records.database.folder).ids())


def test_a_frame_is_stored_once_for_all_its_events(records):
    async def scenario(_log):
        records.event_log.record(Entry("gate", NOW_MS, [ENTERED] * 3, PICTURE))
        return [await records.event_log.picture(event_id) for event_id in (1, 2, 3)]

    assert run(records, scenario) == [PICTURE] * 3
    assert all(event.snapshot for event in records.run(events.page, Selection()))
    assert len(list(records.database.folder.rglob("*.jpg"))) == 1
    assert records.run(events.snapshot_bytes) == len(PICTURE)


def test_evidence_goes_last_and_that_of_a_kept_incident_never(records):
    for keep in True, False, False:
        add_incident(records, NOW_MS, keep=keep)
    records.record([NOW_MS] * 3, PICTURE)
    for limit_mb, pictures, files in (0.71, {1, 2, 3, 6}, [1, 2, 3]), (0.41, {1, 3}, [1, 3]), (0.01, {1}, [1]):
        kept = records.prune(retention_mb=limit_mb)
        assert ({key for key in kept if kept[key]}, with_files(records)) == (pictures, files)


def test_age_deletes_incidents_with_their_events_and_files_unless_they_are_kept(records):
    for keep in True, False:
        add_incident(records, NOW_MS - 40 * DAY_MS, keep=keep)
    assert (records.prune(), with_files(records)) == ({1: True}, [1])
    assert [each.id for each in records.run(incidents.page, IncidentSelection())] == [1]


def test_the_days_that_the_disk_holds_follow_from_the_rate_so_far(records):
    def measure():
        return records.run(storage.measure, SiteSettings(retention_mb=10), records.snapshots, NOW_MS)

    assert measure().days is None
    add_incident(records, NOW_MS - DAY_MS)
    records.record([NOW_MS - DAY_MS] * 8, PICTURE)
    found = measure()
    assert (found.snapshots_mb, found.evidence_mb) == (0.8, 0.2)
    assert (found.days, found.evidence_days) == pytest.approx((10, 50), rel=0.02)


def test_a_stuck_destination_holds_only_what_it_wants(records):
    records.run(destinations.add, Destination(**OFFICE, types=["loitering"]))
    for kind in "zone_entered", "loitering", "zone_left":
        records.run(events.add, "gate", 0, EventDetails(type=kind))
    assert records.prune() == {2: False}


def test_the_count_of_what_is_owed_agrees_with_what_is_sent(records):
    places = {}, {"zone": "pit", "zone_id": "1"}, {"zone": "store", "zone_id": "2"}, {"line": "door", "line_id": "3"}
    for stream, kind, place in ((a, b, c) for a in "ab" for b in ("loitering", "crowding") for c in places):
        records.run(events.add, stream, 0, EventDetails(type=kind, **place))
    for name in "office", "other":
        records.run(events.add, "", 0, EventDetails(type="test", destination=name))
    stored = records.run(events.page, Selection(after=2))

    @given(*(st.lists(st.sampled_from(each), max_size=2) for each in ("abc", ["crowding"], ["pit", "2", "door", "x"])))
    def check(streams, types, zones):
        office = Destination(**OFFICE, streams=streams, types=types, zones=zones)
        assert records.run(destinations.count_owed_events, office, 2) == sum(map(office.wants, stored))

    check()


def test_people_are_told_while_the_disk_fails_and_the_incident_is_stored_afterwards(records):
    async def scenario(log):
        records.run(lambda connection: connection.execute("PRAGMA query_only = ON"))
        records.event_log.record(Entry("gate", NOW_MS, [ENTERED], PICTURE))
        assert [message.jpeg for message in await log.messages.after(0)] == [PICTURE]
        assert len(await log.page(IncidentSelection())) == 1
        records.run(lambda connection: connection.execute("PRAGMA query_only = OFF"))
        log.save()

    async def after_restart(log):
        return len(await log.page(IncidentSelection())), len(await log.messages.after(0))

    run(records, scenario)
    assert run(records, after_restart) == (1, 1)


def test_incidents_that_a_wrong_clock_dated_are_put_right(records):
    add_incident(records, 5000)

    async def scenario(log):
        await log.redate(0, range(10_000), NOW_MS)
        return await log.page(IncidentSelection(since_ms=NOW_MS))

    assert [(each.started, each.ended) for each in run(records, scenario)] == [(from_ms(NOW_MS + 5000),) * 2]
