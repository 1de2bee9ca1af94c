from functools import partial

import pytest

from app.domain.results import Detection, FrameResult
from app.records import reports
from app.records.occupancy import OccupancyLog
from app.records.retention import DAY_MS
from app.records.site_clock import SiteClock
from app.store import counts
from app.store.times import from_ms
from tests.app.records.test_records import DOOR, Records

TRUE_MS = 21_000 * DAY_MS + 100_000
PERSON = Detection(label="person", score=1, box=(0, 0, 1, 1))
RESULT = FrameResult(source="gate", frame=0, width=1, height=1, windows=0, cpu_ms=0, detections=[PERSON])


@pytest.mark.parametrize("wrong_ms", [5000, TRUE_MS + 3650 * DAY_MS + 77_000])
def test_history_under_a_wrong_clock_is_moved_to_its_true_time(tmp_path, wrong_ms):
    def watch(start_ms, seconds):
        for second in range(seconds + 1):
            occupancy.add(RESULT.model_copy(update={"time": from_ms(start_ms + 1000 * second)}), interval_s=1)
        records.run(counts.add_crossing, "gate", DOOR, "person", "in", start_ms + 1000)

    records, clock = Records(tmp_path), SiteClock(TRUE_MS - DAY_MS, wrong_ms, 0)
    occupancy = OccupancyLog(records.database)
    records.run(counts.follow_lines, "gate", [DOOR], wrong_ms)
    watch(TRUE_MS - DAY_MS, 10)
    watch(wrong_ms, 900)
    occupancy.redate(*clock.read(TRUE_MS + 900_000, 900_000))
    watch(TRUE_MS + 900_000, 100)
    occupancy.save()
    period = TRUE_MS - 300_000, TRUE_MS + 1_000_000
    assert sum(bucket.watched_s for bucket in records.run(counts.occupancy, "gate", *period)) == 1000
    assert sum(bucket.watched_s for bucket in records.run(counts.occupancy, "gate", 0, 2**60)) == 1010
    assert sum(inward for _, inward, _ in records.run(counts.crossings, 1, *period)) == 2
    hours = records.run(partial(counts.occupancy_rows, hourly=True), "gate", 0, 2**60)
    assert [hour[:2] for hour in hours] == [(20_999 * DAY_MS, 10), (21_000 * DAY_MS, 1000)]
    assert records.run(reports.history, "gate", [], TRUE_MS, TRUE_MS + 1_000_000).gaps == []
    assert records.run(counts.totals, "gate")["1"]["person"].since_ms == TRUE_MS
    records.database.close()
