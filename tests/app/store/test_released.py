"""What each release stored still opens.

Each folder of `released/` was written by that release's own `mspw serve`. It holds the database (dumped),
`last-good.json`, and what the API replied. In 0.1.0 and 0.2.0 the line `old` was crossed once, and then deleted.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest

from app.records import reports
from app.store import counts, destinations, events, site, streams, tokens
from app.store.opening import DATABASE, LAST_GOOD
from app.store.times import to_ms
from tests.app.store.test_database import reopen

RELEASED = Path(__file__).parent / "released"


def unpack(release, folder, files=(DATABASE, LAST_GOOD)):
    """Returns the release's replies."""
    if LAST_GOOD in files:
        shutil.copy(RELEASED / release / LAST_GOOD, folder)
    if DATABASE in files:
        with closing(sqlite3.connect(folder / DATABASE)) as connection:
            connection.executescript((RELEASED / release / "mspw.sql").read_text("utf-8"))
    return json.loads((RELEASED / release / "replies.json").read_text("utf-8"))


def read(folder, work, *arguments):
    value, problems = reopen(folder, partial(work, *arguments))
    assert problems == []
    return value


def holds(new, old):
    """Whether `new` says all that `old` did."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("files", [(DATABASE, LAST_GOOD), (LAST_GOOD,)], ids=["whole", "last good copy"])
@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASED.iterdir()))
def test_the_configuration_opens_whole_and_its_shapes_get_lasting_ids(release, files, tmp_path):
    replies = unpack(release, tmp_path, files)
    (stored,) = read(tmp_path, streams.load)
    spec = stored.spec.model_dump(mode="json")
    assert holds(spec, {key: value for key, value in replies["stream"].items() if key in spec})
    ids = [shape.id for shape in (*stored.spec.zones, *stored.spec.lines)]
    assert len(set(filter(None, ids))) == len(ids) > 0
    assert read(tmp_path, streams.load) == [stored]
    assert read(tmp_path, counts.totals, "yard").keys() == {line.id for line in stored.spec.lines}
    read(tmp_path, streams.save, stored)
    assert read(tmp_path, counts.added_ms, "yard") is None
    assert [token.name for token in read(tmp_path, tokens.load).values()] == ["wall"]
    if "site" in replies:
        assert stored.ended
        settings = read(tmp_path, site.load).model_dump()
        assert holds(settings, {key: value for key, value in replies["site"].items() if key != "local_time"})
        assert [each.name for each in read(tmp_path, destinations.load)] == ["office"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_events_totals_and_history_read_as_they_did(release, tmp_path):
    replies = unpack(release, tmp_path)
    lines = read(tmp_path, streams.load)[0].spec.lines
    period = [to_ms(datetime.fromisoformat(replies["history"][end])) for end in ("since", "until")]
    stored = read(tmp_path, events.page, events.Selection())
    assert [json.loads(event.to_json()) for event in stored] == replies["events"]

    totals = [each.model_dump(mode="json") for each in read(tmp_path, reports.line_totals, "yard", lines, period[1])]
    assert [(each["name"], each["in"], each["out"]) for each in totals] == [("gate", 2, 0), ("Tür", 0, 2)]
    assert [each["since"] for each in totals] == [each["since"] for each in replies["counts"]["lines"]]

    history = read(tmp_path, reports.history, "yard", lines, *period).model_dump(mode="json")
    deleted = history["lines"].pop()
    assert holds(history, replies["history"])
    assert (deleted["name"], deleted["in"], bool(deleted["retired"])) == ("old", 1, True)


@pytest.mark.parametrize("files", [(DATABASE, LAST_GOOD), (LAST_GOOD,)], ids=["whole", "last good copy"])
@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASED.iterdir()))
def test_an_upgraded_site_that_blurs_heads_records_no_clips(release, files, tmp_path):
    unpack(release, tmp_path, files)
    settings = read(tmp_path, site.load)
    assert settings.clips is not settings.blur_heads


def test_a_new_site_records_clips(tmp_path):
    assert [read(tmp_path, site.load).clips for _ in range(2)] == [True, True]
