"""From a video to events and counts, through the running service."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PIL import Image
from websockets import InvalidStatus

from tests.app.support.cameras import HttpCamera
from tests.app.support.server import PATIENCE_S, eventually
from tests.app.support.yard import CRANE, EVERYWHERE, covered_view, events_of, newest_id, play_walk, view


@pytest.fixture
def site(server):
    before = server.http.get("/v1/site").json()
    yield lambda **changes: server.http.patch("/v1/site", json=changes)
    server.http.patch("/v1/site", json=before).raise_for_status()


def test_a_walk_is_stored_with_pictures_and_counted(server):
    events = play_walk(server, "yard")
    assert sorted((each["type"], each.get("zone") or each["line"], each.get("direction")) for each in events) == [
        ("line_crossed", "gate", "in"),
        ("zone_entered", "crane", None),
        ("zone_left", "crane", None),
    ]
    assert len({event["track_id"] for event in events}) == 1
    assert Image.open(io.BytesIO(server.http.get(events[0]["snapshot"]).content)).size == (384, 160)
    assert server.client().get(events[0]["snapshot"]).status_code == 401

    counts, history = (server.http.get(f"/v1/streams/yard/{part}").json() for part in ("counts", "history"))
    assert (counts["people"], counts["zones"]) == (None, None)
    assert [(line["in"], line["out"]) for line in counts["lines"] + history["lines"]] == [(1, 0), (1, 0)]
    assert history["gaps"][-1]["end"] == history["until"]
    assert history["gaps"][0]["start"] == history["added"]
    assert server.http.delete("/v1/streams/yard/counts").status_code == 204
    assert server.http.get("/v1/streams/yard/counts").json()["lines"][0]["in"] == 0


def test_events_are_paged_exported_and_resumed(server, site):
    site(time_zone="Asia/Tokyo")
    with server.socket("/v1/events/ws?stream=paged") as socket:
        events = play_walk(server, "paged", zones=[CRANE | {"name": "=Grue à tour, nord"}])
        assert [json.loads(socket.recv(PATIENCE_S)) for _ in events] == events
    first = events[0]
    with server.socket(f"/v1/events/ws?stream=paged&after={first['id']}") as socket:
        assert [json.loads(socket.recv(PATIENCE_S)) for _ in events[1:]] == events[1:]
    with pytest.raises(InvalidStatus):
        server.socket("/v1/events/ws?after=latest")

    assert events_of(server, stream="paged", after=first["id"], limit=1) == events[1:2]
    assert events_of(server, stream="paged", before=events[2]["id"], order="desc") == events[1::-1]
    assert events_of(server, stream="paged", type="zone_entered") == [first]
    local = datetime.fromisoformat(first["time"]).astimezone(ZoneInfo("Asia/Tokyo"))
    for typed in local.isoformat(), local.replace(tzinfo=None).isoformat():
        assert server.http.get(f"/v1/events?stream=paged&since={typed}").json()["events"] == events
        assert server.http.get(f"/v1/events?stream=paged&until={typed}").json()["events"] == []

    rows = list(csv.DictReader(io.StringIO(server.http.get("/v1/events.csv?stream=paged").content.decode("utf-8-sig"))))
    assert [int(row["id"]) for row in rows] == [event["id"] for event in events]
    assert (rows[0]["zone"], rows[0]["local_time"]) == ("'=Grue à tour, nord", f"{local:%Y-%m-%d %H:%M:%S}")
    assert rows[0]["time_zone"] == "Asia/Tokyo (UTC+09:00)"


@pytest.mark.parametrize(
    ("name", "query", "disposition"),
    [
        (None, "since=2030-05-17&until=2030-05-18", 'filename="mspw-events-2030-05-17.csv"'),
        ('../A "B"', "since=2030-05-12T15:00Z&until=2030-05-20", 'filename="A-B-events-2030-05-13-to-2030-05-19.csv"'),
        (
            "Tür",
            "stream=none&until=2030-05-18",
            "filename=\"T_r-events-2030-05-17.csv\"; filename*=UTF-8''T%C3%BCr-events-2030-05-17.csv",
        ),
    ],
)
def test_an_export_is_named_for_its_site_and_days(server, site, name, query, disposition):
    site(name=name, time_zone="Asia/Tokyo").raise_for_status()
    assert server.http.get(f"/v1/events.csv?{query}").headers["Content-Disposition"] == f"attachment; {disposition}"


@pytest.mark.parametrize(
    ("query", "cause"),
    [("limit=1001", "1000"), ("type=entered", "zone_entered"), ("since=friday", "since"), ("steam=gate", "steam")],
)
def test_a_faulty_query_is_refused(server, query, cause):
    reply = server.http.get(f"/v1/events?{query}")
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)


def test_a_running_stream_follows_the_sites_time_zone(server, site):
    site(time_zone="UTC")
    in_tokyo = datetime.now(UTC) + timedelta(hours=9)
    hours = {"start": f"{in_tokyo - timedelta(hours=1):%H:%M}", "end": f"{in_tokyo + timedelta(hours=1):%H:%M}"}
    server.add("night", "person.mp4", loop=True, zones=[{"name": "all", "polygon": EVERYWHERE, "schedule": [hours]}])
    result = server.result("night", lambda result: result["zones"] == [{"name": "all", "people": 1, "armed": False}])
    assert {"helmet", "vest"} <= result["detections"][0].keys()
    assert events_of(server, stream="night") == []
    site(time_zone="Asia/Tokyo")
    assert eventually(lambda: events_of(server, stream="night"))[0]["type"] == "zone_entered"


def test_a_shorter_retention_is_foretold_and_applies_at_once(server, site):
    picture = play_walk(server, "old")[0]["snapshot"]
    excess = server.http.get("/v1/storage/excess", params={"retention_days": 1e-9}).json()
    assert (excess["events"] >= 3, excess["pictures_mb"] > 0, len(events_of(server, stream="old"))) == (True, True, 3)
    assert server.http.get("/v1/storage/excess").json() == {"events": 0, "incidents": 0, "pictures_mb": 0}
    site(retention_days=1e-9).raise_for_status()
    assert (events_of(server, stream="old"), server.http.get(picture).status_code) == ([], 404)


def test_an_outage_and_a_covered_lens_are_raised_once_and_read_as_unknown(server):
    after = newest_id(server)

    def raised():
        return [(event["type"], event.get("reason")) for event in events_of(server, stream="mast", after=after)]

    with HttpCamera(pages={"/video": b"<html>starting</html>"}) as camera:
        server.add("mast", camera.url(), fps=4)
        eventually(raised)
        assert raised() == [("camera_offline", server.stream("mast")["error"])]
        camera.jpeg, camera.pages = view(empty=True), {}
        server.wait_for("mast", "live")
        eventually(lambda: server.stream("mast")["frames_processed"] >= 16)
        camera.jpeg = covered_view()
        server.result("mast", lambda result: result.get("impaired") == "covered")
        assert raised()[1:] == [("camera_online", None), ("camera_tampered", "covered")]
        assert server.http.get("/v1/streams/mast/counts").json()["people"] is None
        assert "covered" in server.problems()
