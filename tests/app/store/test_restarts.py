"""The whole service, started again on a data folder that has changed."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from app.store.opening import DATABASE, LAST_GOOD
from tests.app.support.cameras import LOOPBACK, free_port
from tests.app.support.media import write_video
from tests.app.support.namespaces import small_disk
from tests.app.support.receivers import Webhook
from tests.app.support.server import Server, eventually
from tests.app.support.yard import events_of


def add_hook(server, hook):
    server.http.post("/v1/destinations", json={"name": "hook", "url": hook.url}).raise_for_status()


def send_test(server, hook):
    """Returns its webhook-id and its event id."""
    before = len(hook.taken)
    server.http.post("/v1/destinations/hook/test").raise_for_status()
    headers, body = eventually(lambda: hook.taken[before:])[-1]
    return headers["webhook-id"], json.loads(body)["id"]


def test_settings_that_cannot_be_read_fail_only_their_own_stream(tmp_path):
    with Webhook() as hook, Server(tmp_path) as server:
        add_hook(server, hook)
        for name in "good", "newer", "odd":
            server.add(name, f"rtsp://{LOOPBACK}:{free_port()}/")
        server.http.patch("/v1/site", json={"retention_days": 90}).raise_for_status()
        send_test(server, hook)
        server.kill()
        with closing(sqlite3.connect(server.data_dir / DATABASE)) as connection, connection:
            change = "UPDATE streams SET spec = json_set(spec, ?, ?) WHERE name = ?"
            connection.executemany(change, [("$.zoom", 2, "newer"), ("$.source", "srt://camera", "odd")])
            connection.execute("UPDATE site SET settings = json_set(settings, '$.colour', 1)")
        server.start()
        failed = {each["name"]: each["error"] for each in server.streams() if each["state"] == "failed"}
        assert failed.keys() == {"newer", "odd"} and "(zoom)" in failed["newer"] and "(source)" in failed["odd"]
        assert len(events_of(server, type="test")) == 1 and "cannot be read: colour" in server.problems()
        assert server.http.get("/v1/site").json()["retention_days"] == 90
        assert "zoom" in (server.data_dir / LAST_GOOD).read_text()
        assert server.http.patch("/v1/streams/newer", json={}).json()["state"] == "connecting"


def test_a_box_made_from_a_copy_keeps_the_tokens_and_repeats_no_id_or_identity(tmp_path):
    with Webhook() as hook, Server(tmp_path / "first", token=None) as first:
        add_hook(first, hook)
        (tmp_path / "second/data").mkdir(parents=True)
        shutil.copy(first.data_dir / LAST_GOOD, tmp_path / "second/data")
        old_message, old_id = send_test(first, hook)
        first.kill()
        second = Server(tmp_path / "second", token=None)
        second.token = first.token
        with second:
            new_message, new_id = send_test(second, hook)
    assert new_id > old_id and new_message.split("_")[1] != old_message.split("_")[1]


def test_uploaded_videos_outlast_a_start_with_another_data_folder(tmp_path):
    video = write_video(tmp_path / "video.mp4", 2).read_bytes()
    with Server(tmp_path) as server:
        server.http.post("/v1/videos", params={"name": "old"}, content=video).raise_for_status()
        kept = list(server.media_dir.rglob("*.upload"))
        server.kill()
        shutil.rmtree(server.data_dir)
        server.start().http.post("/v1/videos", params={"name": "new"}, content=video).raise_for_status()
        server.clear()
        assert list(server.media_dir.rglob("*.upload*")) == kept != []


def test_changes_to_a_source_of_the_command_line_hold_until_that_changes(tmp_path):
    address = f"{LOOPBACK}:{free_port()}"
    with Server(tmp_path, f"rtsp://a:old@{address}/1", f"rtsp://{address}/2") as server:
        mended, removed = (f"/v1/streams/{each['name']}" for each in server.streams())
        server.http.patch(mended, json={"source": f"rtsp://a:mended@{address}/1"}).raise_for_status()
        server.http.delete(removed).raise_for_status()
        assert len(server.restart().streams()) == 1 and "a:mended@" in (server.data_dir / LAST_GOOD).read_text()
        server.arguments[0] = f"rtsp://a:newest@{address}/1"
        assert len(server.restart().streams()) == 1 and "a:newest@" in (server.data_dir / LAST_GOOD).read_text()


def test_alerts_go_out_from_a_full_disk_and_are_stored_at_shutdown(tmp_path):
    with small_disk(tmp_path / "data", 16) as (prefix, disk), Webhook() as hook, Server(tmp_path, prefix=prefix) as box:
        add_hook(box, hook)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(17 * 2**20))
        sent = []
        while "events waiting for the disk" not in box.problems():
            sent.append(send_test(box, hook)[1])
        (disk / "filler").unlink()
        box.process.terminate()
        box.process.wait()
        assert [event["id"] for event in events_of(box.restart())] == sorted(set(sent))


FILL = """
import pathlib, sys
from app.store import events
from tests.app.records.test_records import NOW_MS, Records
records = Records(pathlib.Path(sys.argv[1]))
records.record([NOW_MS] * 40, bytes(2**20))
kept = records.run(events.page, events.Selection())
assert (len(kept), bool(kept[0].snapshot), bool(kept[-1].snapshot)) == (40, False, True)
"""


def test_snapshots_leave_a_reserve_on_a_small_disk_and_the_newest_stay(tmp_path):
    with small_disk(tmp_path / "data", 16) as (prefix, disk):
        subprocess.run([*prefix, f"--wd={Path.cwd()}", sys.executable, "-c", FILL, tmp_path / "data"], check=True)
        assert shutil.disk_usage(disk).free > 7 * 2**20
