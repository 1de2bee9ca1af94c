import asyncio
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from app.domain.destinations import Destination
from app.domain.events import EventDetails, EventType
from app.domain.shapes import Line, Zone
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.errors import StorageError
from app.store import schema, streams
from app.store.database import Database
from app.store.opening import DATABASE, LAST_GOOD
from app.store.streams import StoredStream

GATE = StoredStream(StreamSpec(name="gate", source="rtsp://admin:it's; --@127.0.0.1/a"), any_file=False)
ADD_COLUMN = ["ALTER TABLE streams ADD COLUMN note TEXT DEFAULT 'new'"]


@pytest.fixture
def folder(tmp_path):
    """A data folder with one stream."""
    with closing(Database(tmp_path)) as database:
        asyncio.run(database.configure(partial(streams.save, GATE)))
    return tmp_path


def reopen(folder, work=streams.load):
    with closing(Database(folder)) as database:
        return database.submit(work).result(), database.problems()


def notes(connection):
    return connection.execute("SELECT name, note FROM streams").fetchall()


def test_streams_come_back(folder):
    assert reopen(folder) == ([GATE], [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[:5000],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data.replace(b'"fps"', b'"f\0s"'),
        lambda data: data.replace(b'"fps"', b'"f\xffs"'),
        lambda data: data.replace(b"CREATE TABLE tokens", b"CREATE TOBLE tokens"),
    ],
)
def test_a_corrupt_database_is_set_aside_and_rebuilt_and_health_says_so_until_it_is_moved(folder, damage):
    damaged = damage((folder / DATABASE).read_bytes())
    (folder / DATABASE).write_bytes(damaged)
    for _ in range(2):
        stored, problems = reopen(folder)
        assert stored == [GATE]
        assert "last good copy was used" in problems[0]
    (kept,) = folder.glob(f"{DATABASE}.corrupt-*")
    assert kept.read_bytes() == damaged
    kept.unlink()
    assert reopen(folder) == ([GATE], [])


def test_a_database_cut_to_nothing_is_rebuilt(folder):
    (folder / DATABASE).write_bytes(b"")
    assert reopen(folder)[0] == [GATE]


def test_a_corrupt_copy_is_renewed_or_if_it_is_needed_reported(folder):
    (folder / LAST_GOOD).write_text("{")
    assert reopen(folder) == ([GATE], [])
    for name in DATABASE, LAST_GOOD:
        (folder / name).write_text("garbage" * 100)
    stored, problems = reopen(folder)
    assert stored == []
    assert "streams and tokens were lost" in problems[0]


@pytest.mark.parametrize("lose_database", [False, True])
def test_an_older_database_or_copy_is_migrated(folder, monkeypatch, lose_database):
    if lose_database:
        (folder / DATABASE).unlink()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ADD_COLUMN])
    assert reopen(folder, notes) == ([("gate", "new")], [])


def test_a_failed_migration_changes_nothing(folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="syntax error"):
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ["DELETE FROM streams", "NONSENSE"]])
        Database(folder)
    assert reopen(folder) == ([GATE], [])


def test_a_newer_database_is_refused_and_left_alone(folder):
    with closing(sqlite3.connect(folder / DATABASE)) as connection:
        connection.execute("PRAGMA user_version = 999")
    with pytest.raises(StorageError, match="newer mspw"):
        Database(folder)
    assert not list(folder.glob("*corrupt*"))


def test_a_second_service_cannot_share_the_folder(folder):
    with closing(Database(folder)), pytest.raises(StorageError, match="another mspw is using it"):
        Database(folder)


def test_an_old_sqlite_is_refused(folder, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.35 or newer, but this Python has 3\.34\.1"):
        Database(folder)


def test_stored_specs_change_only_with_the_schema():
    """A release that does not know a field must refuse the folder. Add a migration, and then renew these numbers."""
    models = StreamSpec, Zone, Line, SiteSettings, Destination, EventDetails
    sizes = [len(model.model_fields) for model in models], len(EventType)
    assert (len(schema.MIGRATIONS), *sizes) == (5, [20, 14, 7, 7, 15, 14], 14)
