import io
import json
import time
from datetime import UTC, datetime

import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from websockets import ConnectionClosedOK, InvalidStatus

from app import limits
from tests.app.support.media import HEIGHT, WIDTH, finds_the_person, write_video
from tests.app.support.server import PATIENCE_S, eventually, receive


def test_a_subscriber_receives_the_people_in_a_video(server):
    server.add("gate", "person.mp4", loop=True)
    with server.socket("/v1/streams/gate/ws") as socket:
        results = [receive(socket, "detections") for _ in range(5)]
    assert finds_the_person(results[-1])
    assert (results[-1]["source"], results[-1]["width"], results[-1]["height"]) == ("gate", WIDTH, HEIGHT)
    assert [result["frame"] for result in results] == sorted({result["frame"] for result in results})
    assert abs((datetime.now(UTC) - datetime.fromisoformat(results[-1]["time"])).total_seconds()) < PATIENCE_S


def test_a_live_stream_has_a_result_a_head_count_and_a_picture(server):
    server.add("gate", "person.mp4", loop=True)
    server.result("gate", finds_the_person)
    eventually(lambda: server.stream("gate")["people"] == 1)
    plain = Image.open(io.BytesIO(server.http.get("/v1/streams/gate/snapshot.jpg").content))
    small = Image.open(io.BytesIO(server.http.get("/v1/streams/gate/snapshot.jpg?boxes=true&max_width=96").content))
    assert (plain.format, plain.size, small.size) == ("JPEG", (WIDTH, HEIGHT), (96, 80))


def test_a_file_plays_at_its_own_pace_and_is_thinned_to_fps(server):
    started = time.monotonic()
    server.add("gate", "person.mp4", fps=2)
    stream = server.wait_for("gate", "ended")
    assert time.monotonic() - started >= 2
    assert 1 <= stream["frames_processed"] <= 5


def test_without_realtime_every_frame_is_searched_whatever_fps_says(server):
    server.add("gate", "person.mp4", realtime=False, fps=1)
    stream = server.wait_for("gate", "ended")
    assert (stream["frames_processed"], stream["frames_dropped"]) == (20, 0)


def test_without_realtime_the_same_file_gives_the_same_results(server):
    server.add("gate", "person.mp4", realtime=False)
    server.wait_for("gate", "ended")
    plays = []
    with server.socket("/v1/streams/gate/ws") as socket:
        assert receive(socket, "status")["state"] == "ended"
        for source in "./person.mp4", "person.mp4":  # a new source is played
            server.http.patch("/v1/streams/gate", json={"source": source})
            messages = []
            while (message := json.loads(socket.recv(PATIENCE_S))).get("state") != "ended":
                messages.append(message)
            results = [message for message in messages if message["type"] == "detections"]
            plays.append([(m["frame"], m["windows"], [each["box"] for each in m["detections"]]) for m in results])
    assert plays[0][-1][0] == 19
    assert plays[0][-1] == plays[1][-1]


def test_a_stream_that_is_not_live_reads_as_unknown(server):
    server.add("gate", "person.mp4", realtime=False)
    assert server.wait_for("gate", "ended")["people"] is None
    for path in "detections", "snapshot.jpg":
        reply = server.http.get(f"/v1/streams/gate/{path}")
        assert (reply.status_code, reply.json()) == (409, {"detail": "unknown: the stream is ended"})


def test_a_loop_numbers_its_frames_on(server):
    write_video(server.media_dir / "short.mp4", 3)
    server.add("gate", "short.mp4", loop=True)
    server.result("gate", lambda result: result["frame"] > 6)
    assert server.stream("gate")["state"] == "live"


def test_a_patch_changes_only_its_fields_and_a_read_can_be_sent_back(server):
    zones = [{"name": "crane", "polygon": [[0, 0], [1, 0], [1, 1]]}]
    server.add("gate", "person.mp4", fps=3, zones=zones)
    edited = server.http.patch("/v1/streams/gate", json={"loop": True}).json()
    assert (edited["fps"], edited["loop"], edited["zones"][0]["polygon"]) == (3, True, zones[0]["polygon"])
    assert server.http.patch("/v1/streams/gate", json=edited | {"fps": 4}).json()["fps"] == 4
    assert "renamed" in server.http.patch("/v1/streams/gate", json={"name": "yard"}).json()["detail"]


def test_deleting_a_stream_ends_its_sockets(server):
    server.add("gate", "person.mp4", loop=True)
    with server.socket("/v1/streams/gate/ws") as socket:
        receive(socket, "detections")
        assert server.http.delete("/v1/streams/gate").status_code == 204
        assert receive(socket, "status")["state"] == "ended"
        with pytest.raises(ConnectionClosedOK):
            socket.recv(PATIENCE_S)
    assert server.http.get("/v1/streams/gate").status_code == 404
    with pytest.raises(InvalidStatus, match="404"):
        server.socket("/v1/streams/gate/ws")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "north gate"}, "name: use 1 to 64 letters"),
        ({"name": "gate\n"}, "name: use 1 to 64 letters"),
        ({"source": "missing.mp4"}, "no such video file"),
        ({"source": " "}, "no such video file"),
        ({"source": "../log.txt"}, "inside the media folder"),
        ({"source": "udp://127.0.0.1:1"}, "must start with rtsp://"),
        ({"source": "concat:person.mp4|person.mp4"}, "no such video file"),
        ({"fps": 0}, "fps: "),
        ({"fsp": 5}, "fsp: "),
        ({"models": []}, "models: "),
        ({"models": ["../models/fpdw.npz"]}, "no such model"),
        ({"lines": [{"name": "gate", "points": [[0, 0], [640, 480]]}]}, "lines.0.points.1.0: "),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(server, fields, cause):
    reply = server.http.post("/v1/streams", json={"name": "gate", "source": "person.mp4"} | fields)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert server.streams() == []


def test_a_body_that_is_not_json_is_explained(server):
    as_json = {"Content-Type": "application/json"}
    assert "Content-Type" in server.http.post("/v1/streams", data={"name": "gate"}).json()["detail"]
    assert "not valid JSON" in server.http.post("/v1/streams", content="{'name'}", headers=as_json).json()["detail"]
    assert server.http.post("/v1/streams", content=b" " * (limits.JSON_BYTES + 1), headers=as_json).status_code == 413


def test_a_file_that_is_no_video_fails_and_says_why(server):
    (server.media_dir / "notes.mp4").write_text("not a video")
    server.add("gate", "notes.mp4")
    assert "not a video" in server.wait_for("gate", "failed")["error"]
    assert "streams with an error: 1" in server.problems()


def test_names_are_unique_and_streams_are_limited(server):
    (server.media_dir / "empty.mp4").touch()
    for number in range(limits.STREAMS):
        server.add(f"s{number}", "empty.mp4")
    for name, cause in ("s0", "exists already"), ("another", f"limit of {limits.STREAMS} streams"):
        reply = server.http.post("/v1/streams", json={"name": name, "source": "person.mp4"})
        assert reply.status_code == 409
        assert cause in reply.json()["detail"]


def test_metrics_give_each_streams_rate_drops_latency_reconnects_and_cpu(server):
    server.add("gate", "person.mp4", loop=True, fps=5)
    eventually(lambda: server.stream("gate")["frames_processed"] >= 5)
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    gate = {s.name.removeprefix("mspw_stream_"): s.value for f in families for s in f.samples if "stream" in s.labels}
    assert (gate["up"], gate["reconnects_total"]) == (1, 0)
    assert gate["frames_processed_total"] >= 5
    assert gate["frames_dropped_total"] >= 0
    assert min(gate["fps"], gate["latency_seconds"], gate["cpu_seconds_total"]) > 0
