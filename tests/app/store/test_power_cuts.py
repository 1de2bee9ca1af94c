"""The whole service, killed or out of disk."""

import itertools
import random
import threading
from contextlib import suppress

import httpx
import pytest

from app.store.opening import DATABASE
from tests.app.support.media import encoded, finds_the_person, scene, write_video
from tests.app.support.namespaces import small_disk
from tests.app.support.server import Server, eventually


def write_until_killed(server, after_s, round_number):
    """The streams whose creation, and the last `fps` whose setting, were acknowledged."""
    names, fps = [], None
    threading.Timer(after_s, server.process.kill).start()
    with suppress(httpx.TransportError):
        for step in itertools.count():
            if step < 10:
                names.append(server.add(f"s{round_number}-{step}", "empty.mp4")["name"])
            fps = (
                server.http.patch("/v1/streams/counter", json={"fps": 1 + step / 100}).raise_for_status().json()["fps"]
            )
    return names, fps


def test_a_kill_at_any_moment_loses_nothing_acknowledged_even_if_it_corrupts_the_database(tmp_path):
    rng = random.Random(0)
    with Server(tmp_path) as server:
        (server.media_dir / "empty.mp4").touch()
        server.add("counter", "empty.mp4")
        acknowledged = set()
        for round_number in range(4):
            names, fps = write_until_killed(server, rng.uniform(0.2, 0.8), round_number)
            acknowledged.update(names)
            server.kill()
            if round_number == 3:
                (server.data_dir / DATABASE).write_bytes(rng.randbytes(20_000))
                (server.data_dir / f"{DATABASE}-wal").write_bytes(rng.randbytes(20_000))
            server.start()
            assert acknowledged <= {stream["name"] for stream in server.streams()}
            assert fps is None or server.stream("counter")["fps"] - fps in (0, pytest.approx(0.01))
            assert ("set aside" in server.problems()) == ("is corrupt" in server.log) == (round_number == 3)
        assert len(acknowledged) >= 4


def test_streams_come_back_and_a_finished_file_stays_finished(tmp_path):
    elsewhere = write_video(tmp_path / "north gate.mp4", 5)
    with Server(tmp_path, elsewhere) as server:
        write_video(server.media_dir / "person.mp4", 5)
        server.add("once", "person.mp4")
        server.ready().wait_for("once", "ended")
        server.restart().ready().result("north-gate", finds_the_person)
        states = {stream["name"]: (stream["state"], bool(stream["frames_processed"])) for stream in server.streams()}
        assert states == {"north-gate": ("live", True), "once": ("ended", False)}
        assert server.http.patch("/v1/streams/north-gate", json={"fps": 2}).status_code == 200
        server.result("north-gate")


def test_on_a_full_disk_detection_goes_on_and_health_says_so(tmp_path):
    with small_disk(tmp_path / "data", 20) as (prefix, disk), Server(tmp_path, prefix=prefix) as server:
        write_video(server.media_dir / "person.mp4", 10)
        server.add("gate", "person.mp4", loop=True, fps=2)
        server.process.terminate()
        server.process.wait()
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(21 * 2**20))

        server.restart().ready().result("gate", finds_the_person)
        assert server.http.get("/healthz").json()["status"] == "degraded"
        assert "the disk is full" in server.problems()
        reply = server.http.post("/v1/streams", json={"name": "yard", "source": "person.mp4"})
        assert (reply.status_code, reply.json()) == (507, {"detail": "nothing can be saved: the disk is full"})
        assert [stream["name"] for stream in server.streams()] == ["gate"]
        large = encoded(scene(size=(960, 800)), "BMP")
        assert finds_the_person(server.http.post("/v1/detect", files={"image": large}).json())
        assert server.client().post("/v1/session", json={"token": server.token}).status_code == 200

        (disk / "filler").unlink()
        eventually(lambda: "disk" not in server.problems(), context=server.problems)
        server.add("yard", "person.mp4")
