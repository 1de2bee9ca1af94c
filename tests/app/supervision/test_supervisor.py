"""Processes that crash, hang and are told to stop."""

import signal
import time

import pytest

from tests.app.support.cameras import Cable
from tests.app.support.media import encoded, scene, write_video
from tests.app.support.server import FAULTS, Server, eventually, is_running, receive

TARGET_S = 10


def replaced(server, old):
    return eventually(lambda: not is_running(old) and server.workers(), within_s=TARGET_S)


@pytest.mark.parametrize(("fault", "cause"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "stopped responding")])
def test_a_dead_or_frozen_worker_process_is_replaced(server, fault, cause):
    server.add("gate", "person.mp4", loop=True, fps=1)
    server.wait_for("gate", "live")
    (worker,) = server.workers()
    with server.socket("/v1/streams/gate/ws") as socket:
        worker.send_signal(fault)
        replaced(server, worker)
        status = receive(socket, "status")
        assert status["state"] == "reconnecting"
        assert cause in status["error"]
        assert receive(socket, "status")["state"] == "live"


def test_a_stream_stuck_on_a_frame_costs_its_process(server):
    (worker,) = server.workers()
    server.add("hang", "person.mp4")
    replaced(server, worker)
    assert "on one frame" in server.stream("hang")["error"]


def test_a_stream_that_keeps_crashing_gets_its_own_process_and_spares_the_rest(server):
    server.add("gate", "person.mp4", loop=True, fps=1)
    server.add("crash", "person.mp4")
    eventually(lambda: "isolated after failing their worker process: 1" in server.problems(), 120, server.problems)
    crashes = server.log.count("crashed (Killed); starting")
    server.wait_for("gate", "live")
    with server.socket("/v1/streams/gate/ws") as socket:
        eventually(lambda: server.log.count("crashed (Killed); starting") > crashes)
        assert server.stream("gate")["state"] == "live"
        assert receive(socket, "detections")
    assert "crashed" in server.stream("crash")["error"]
    server.http.delete("/v1/streams/crash")
    eventually(lambda: len(server.workers()) == 1)


def test_an_upload_that_kills_its_process_gets_503_and_the_next_one_an_answer(server):
    photo = encoded(scene())
    assert server.http.post("/v1/detect", files={"image": ("crash.jpg", photo)}).status_code == 503
    server.ready()
    assert server.http.post("/v1/detect", content=photo).status_code == 200


def test_sigterm_stops_everything_within_5_s_and_a_kill_leaves_no_worker(tmp_path, rtsp):
    with Server(tmp_path, workers=2, environment=FAULTS) as server, Cable(rtsp.port, silent=True) as cable:
        write_video(server.media_dir / "person.mp4", 10)
        server.add("gate", "person.mp4", loop=True)
        server.add("silent", cable.url("gate"))
        server.add("raise", "person.mp4")
        server.ready()
        assert "internal error (ZeroDivisionError)" in server.wait_for("raise", "failed")["error"]
        server.wait_for("gate", "live")
        server.http.post("/v1/destinations", json={"name": "office", "url": "mqtt://hang.invalid"})
        eventually(lambda: "a lookup hangs" in server.log)
        workers, logged = server.workers(), len(server.log)
        with server.socket("/v1/streams/gate/ws"):
            workers[0].suspend()
            started = time.monotonic()
            server.process.terminate()
            assert server.process.wait(5) == 0
        print("stopped in", time.monotonic() - started)
        assert (len(workers), any(map(is_running, workers))) == (2, False)
        assert "Traceback" not in server.log[logged:]

        server.restart()
        eventually(lambda: "worker processes starting" not in server.problems())
        workers = server.workers()
        workers[0].suspend()  # it cannot notice for itself
        server.process.kill()
        eventually(lambda: not any(map(is_running, workers)), within_s=5)
