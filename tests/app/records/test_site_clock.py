import asyncio

import pytest

from app.domain.checkpoint import EngineMemory
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.records.event_log import Entry
from app.records.recorder import Recorder
from app.records.retention import DAY_MS
from app.records.site_clock import STEADY_MS, SiteClock
from app.rules.engine import Engine
from app.store.events import Selection
from app.store.times import from_ms, to_ms
from app.supervision.registry import Registry
from detector.gear import load_gear_network
from tests.app.records.test_records import ENTERED, Records
from tests.app.support.yard import EVERYWHERE

TRUE_MS = 21_000 * DAY_MS


def armed_under(site, time_ms):
    zone = {"id": "1", "name": "lunch", "polygon": EVERYWHERE, "schedule": [{"start": "12:00", "end": "13:00"}]}
    engine = Engine(StreamSpec(name="a", source="a", zones=[zone]), lambda: site, load_gear_network(), EngineMemory())
    engine.forget_objects(from_ms(time_ms))
    return bool(engine.armed_zones)


@pytest.mark.parametrize("wrong_ms", [5000, TRUE_MS + 3650 * DAY_MS])
def test_a_wrong_clock_is_a_problem_arms_everything_deletes_nothing_and_is_corrected(tmp_path, monkeypatch, wrong_ms):
    records, clock_ms, told = Records(tmp_path), wrong_ms, [SiteSettings()]
    shifts = []
    records.record([TRUE_MS - DAY_MS], b"jpeg")
    monkeypatch.setattr("app.records.recorder.now_ms", lambda: clock_ms)
    monkeypatch.setattr("app.records.recorder.CLOCK_EVERY_S", 0.01)

    async def scenario():
        nonlocal clock_ms
        registry = Registry(records.database, tmp_path, tmp_path, 0)
        monkeypatch.setattr(registry.supervisor, "configure", told.append)
        recorder = Recorder(records.database, records.snapshots, registry)
        await recorder.open()
        watching = asyncio.create_task(recorder.watch_clock())
        await recorder.change_settings({"time_zone": "UTC"})
        assert "the clock is wrong" in recorder.problems()[0] and armed_under(told[-1], wrong_ms)
        recorder.event_log.record(Entry("gate", wrong_ms, [ENTERED]))
        monkeypatch.setattr(recorder.occupancy, "redate", lambda times_ms, shift_ms: shifts.append(shift_ms))
        clock_ms = TRUE_MS
        while recorder.problems():
            await asyncio.sleep(0.01)
        await recorder.change_settings({})
        watching.cancel()
        await registry.close()
        return await recorder.event_log.page(Selection(since_ms=TRUE_MS - DAY_MS, until_ms=TRUE_MS + DAY_MS))

    old, new = asyncio.run(scenario())
    records.database.close()
    assert old.snapshot and abs(to_ms(new.time) - TRUE_MS) < 5000 and not armed_under(told[-1], TRUE_MS)
    assert shifts == [pytest.approx(TRUE_MS - wrong_ms, abs=5000)]


def test_a_jump_ages_nothing_until_the_clock_has_held_for_an_hour():
    clock, ahead_ms = SiteClock(TRUE_MS, TRUE_MS, 0), TRUE_MS + 90 * DAY_MS
    assert (clock.read(ahead_ms, 1000), clock.safe_ms, clock.is_wrong) == (None, TRUE_MS + 1000, False)
    clock.read(ahead_ms + STEADY_MS, 1000 + STEADY_MS)
    assert clock.safe_ms == ahead_ms + STEADY_MS
