"""Editing streams and settings as an admin would, through the running service."""

import shutil

import pytest

from detector.catalog import MODELS_DIR
from tests.app.support.cameras import HttpCamera
from tests.app.support.server import eventually
from tests.app.support.yard import (
    CRANE,
    EVERYWHERE,
    GATE,
    covered_view,
    events_of,
    newest_id,
    play_walk,
    view,
    watch_for,
)

ALL = {"name": "all", "polygon": EVERYWHERE, "loiter_s": 0.5}


def patch(server, name, **changes):
    reply = server.http.patch(f"/v1/streams/{name}", json=changes)
    assert reply.status_code == 200, reply.text
    return reply.json()


def lines_of(server, name, report):
    lines = server.http.get(f"/v1/streams/{name}/{report}").json()["lines"]
    return [(line["name"], line["in"], line["out"], *["retired"] * bool(line.get("retired"))) for line in lines]


def test_edits_reach_a_running_camera_without_a_new_connection_visit_or_view(server):
    after = newest_id(server)

    def raised():
        return [(event["type"], event.get("reason")) for event in events_of(server, stream="mast", after=after)]

    with HttpCamera() as camera:
        camera.jpeg = view()
        corner = {"name": "corner", "polygon": [[0.9, 0], [1, 0], [1, 0.1]]}
        zone, corner = server.add("mast", camera.url(), fps=4, zones=[ALL, corner])["zones"]
        eventually(lambda: len(raised()) == 2)
        patch(server, "mast", zones=[zone, corner | {"name": "renamed"}], fps=5, detect_every=2)
        server.result("mast", lambda result: result["zones"][1]["name"] == "renamed" and not result["windows"])
        watch_for(server, "mast", 2)
        assert raised() == [("zone_entered", None), ("loitering", None)]

        camera.jpeg = covered_view()
        eventually(lambda: len(raised()) == 4)
        assert sorted(raised()[2:]) == [("camera_tampered", "covered"), ("zone_left", "covered")]
        patch(server, "mast", zones=[zone], lines=[GATE])
        assert server.result("mast", lambda result: len(result["zones"]) == 1)["impaired"] == "covered"
        assert {"watching": False, "people": None}.items() <= server.stream("mast").items()
        assert camera.requested == ["/video"]

        patch(server, "mast", source=camera.url(login="admin:new"))
        assert server.result("mast")["impaired"] == "covered"
        patch(server, "mast", source=camera.url("/video?channel=2"))
        assert "impaired" not in server.result("mast")


def test_a_line_keeps_its_counts_under_any_name_and_a_new_line_inherits_none(server):
    play_walk(server, "yard")
    (line,) = server.stream("yard")["lines"]
    assert patch(server, "yard", lines=[GATE | {"points": [[0.6, 1], [0.7, 0]]}])["lines"][0]["id"] == line["id"]
    patch(server, "yard", lines=[line | {"name": "door"}, GATE])
    for report in "counts", "history":
        assert lines_of(server, "yard", report) == [("door", 1, 0), ("gate", 0, 0)]

    patch(server, "yard", lines=[])
    assert (lines_of(server, "yard", "counts"), lines_of(server, "yard", "history")) == (
        [],
        [("door", 1, 0, "retired")],
    )
    patch(server, "yard", lines=[line | {"name": "door"}])
    assert lines_of(server, "yard", "counts") == [("door", 0, 0)]


def test_the_two_senses_of_a_line_that_was_turned_round_are_counted_apart(server):
    play_walk(server, "yard")
    (line,) = server.stream("yard")["lines"]
    edited = patch(server, "yard", lines=[line | {"points": line["points"][::-1]}], source="./walk.mp4")
    server.wait_for("yard", "ended")
    assert edited["lines"][0]["id"] == line["id"]
    assert lines_of(server, "yard", "counts") == [("gate", 0, 1)]
    assert lines_of(server, "yard", "history") == [("gate", 0, 1), ("gate", 1, 0, "retired")]


def test_a_video_that_has_ended_stays_ended_until_it_is_told_to_loop(server):
    play_walk(server, "yard")
    assert patch(server, "yard", zones=[CRANE, ALL], fps=3)["state"] == "ended"
    assert lines_of(server, "yard", "counts") == [("gate", 1, 0)]
    assert patch(server, "yard", loop=True)["state"] == "connecting"


def test_a_visit_ends_with_its_video_or_its_stream(server):
    after = newest_id(server)
    server.add("once", "person.mp4", realtime=False, zones=[ALL])
    server.wait_for("once", "ended")
    server.add("looped", "person.mp4", loop=True, zones=[ALL])
    eventually(lambda: events_of(server, stream="looped", after=after))
    server.clear()
    left = events_of(server, type="zone_left", after=after)
    assert [(event["stream"], event["reason"]) for event in left] == [("once", "ended"), ("looped", "removed")]
    assert 1 < left[0]["duration_s"] < 2


@pytest.mark.parametrize(
    ("path", "first", "second"),
    [
        ("/v1/streams/gate", {"zones": [CRANE]}, {"zones": [ALL]}),
        ("/v1/site", {"retention_days": 31}, {"retention_days": 30}),
        ("/v1/destinations/office", {"password": "first"}, {"password": "second"}),
    ],
)
def test_a_stale_save_is_refused_and_one_without_if_match_is_taken(server, path, first, second):
    server.add("gate", "person.mp4", loop=True, fps=1)
    server.http.post("/v1/destinations", json={"name": "office", "url": "http://127.0.0.1:1", "types": ["test"]})
    read = {"If-Match": server.http.get(path).headers["ETag"]}
    saved = server.http.patch(path, json=first, headers=read)
    refused = server.http.patch(path, json=second, headers=read)
    assert (saved.status_code, refused.status_code) == (200, 412)
    assert "someone else has changed this" in refused.json()["detail"]
    assert server.http.delete(path, headers=read).status_code == (405 if path == "/v1/site" else 412)
    assert server.http.get(path).headers["ETag"] == saved.headers["ETag"] != read["If-Match"]
    for tags in "*", f'"other", W/{saved.headers["ETag"]}':
        assert server.http.patch(path, json={}, headers={"If-Match": tags}).status_code == 200
    assert server.http.patch(path, json=second).status_code == 200
    server.http.delete("/v1/destinations/office").raise_for_status()


def test_rules_with_no_model_for_their_labels_are_refused(server):
    for fields in {"models": ["vehicle"], "zones": [CRANE]}, {"lines": [GATE | {"labels": ["vehicle"]}]}:
        reply = server.http.post("/v1/streams", json={"name": "gate", "source": "person.mp4", **fields})
        assert (reply.status_code, "need a model that finds" in reply.json()["detail"]) == (422, True)
    server.add("gate", "person.mp4", zones=[CRANE])
    assert server.http.patch("/v1/streams/gate", json={"models": ["vehicle"]}).status_code == 422
    assert [stream["models"] for stream in server.streams()] == [["person"]]


def test_someone_whom_two_models_find_counts_once(server):
    (models := server.data_dir / "models").mkdir(exist_ok=True)
    shutil.copy(MODELS_DIR / "person.npz", models / "b.npz")
    events = play_walk(server, "twice", models=["person", "b.npz"])
    (models / "b.npz").unlink()
    assert sorted(event["type"] for event in events) == ["line_crossed", "zone_entered", "zone_left"]
