"""What each release stored still opens. `released/` holds its database, dumped, and its `last-good.json`."""

import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from app.store import destinations, events, site, streams
from app.store.opening import DATABASE, LAST_GOOD
from detector.options import SearchOptions
from tests.app.store.test_database import reopen

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("file", sorted(RELEASED.iterdir()), ids=lambda file: file.name)
def test_it_opens_whole(file, tmp_path):
    if file.suffix == ".json":
        shutil.copy(file, tmp_path / LAST_GOOD)
    else:
        with closing(sqlite3.connect(tmp_path / DATABASE)) as connection:
            connection.executescript(file.read_text())
        (event,), _ = reopen(tmp_path, partial(events.page, events.Selection()))
        assert (event.id, event.zone, event.track_id) == (1, "crane", 7)
    ((stored,), problems) = reopen(tmp_path, streams.load)
    spec = stored.spec
    assert (spec.fps, spec.models, spec.search_options(), problems) == (5, ["person", "hog"], SearchOptions(), [])
    assert (spec.zones[0].loiter_s, len(spec.zones[0].schedule), spec.lines[0].name) == (30, 1, "door")
    assert reopen(tmp_path, site.load)[0].time_zone == "Europe/London"
    assert [each.name for each in reopen(tmp_path, destinations.load)[0]] == ["office"]
