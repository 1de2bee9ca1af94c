import hashlib
import io
import json
import zipfile

import av
import pytest
from PIL import Image

from tests.app.support.media import HEIGHT, WIDTH, scene, write_video
from tests.app.support.server import eventually
from tests.app.support.yard import CRANE, EVERYWHERE, GATE, events_of, incidents_of, play_walk, watch_for

YARD = {"name": "yard", "polygon": EVERYWHERE}


@pytest.fixture
def client_of(server):
    made = []

    def client_of(role):
        made.append(server.http.post("/v1/tokens", json={"name": f"night {role}", "role": role}).json())
        return server.client(made[-1]["token"])

    yield client_of
    for token in made:
        server.http.delete(f"/v1/tokens/{token['id']}").raise_for_status()
    server.http.delete("/v1/disarm").raise_for_status()
    server.http.patch("/v1/site", json={"clips": True}).raise_for_status()


def frames_in(mp4):
    with av.open(io.BytesIO(mp4)) as container:
        return sum(1 for _ in container.decode(video=0))


def test_incidents_are_listed_filtered_and_hold_their_events(server):
    zones = [CRANE, CRANE | {"name": "recorded", "alert": False}, CRANE | {"name": "patient", "loiter_s": 60}]
    play_walk(server, "listed", zones=zones, lines=[GATE | {"alert": True}])
    crossed, entered = incidents_of(server, stream="listed")
    assert (entered["zone"], entered["summary"], entered["state"]) == ("crane", "1 person in crane", "open")
    assert (crossed["zone"], crossed["summary"]) == (None, "1 person crossed gate, going in")
    own = events_of(server, incident=entered["id"])
    assert own == events_of(server, stream="listed", zone="crane") and len(own) == 2
    assert server.http.get(entered["picture"]).content == server.http.get(own[0]["snapshot"]).content

    path = f"/v1/incidents/{entered['id']}"
    server.http.patch(path, json=entered | {"state": "acknowledged", "keep": True}).raise_for_status()
    for query in {"zone": "crane"}, {"keep": True}, {"before": crossed["id"]}, {"order": "asc", "limit": 1}:
        assert [each["id"] for each in incidents_of(server, stream="listed", **query)] == [entered["id"]]
    page = server.http.get("/v1/incidents?stream=listed&state=open").json()
    assert (len(page["incidents"]), page["counts"]) == (1, {"open": 1, "acknowledged": 1, "false_alarm": 0})
    assert server.http.patch(path, json={"keep": False}).json()["state"] == "acknowledged"


def test_a_guard_handles_incidents_and_configures_nothing_and_the_audit_says_so(server, client_of):
    guard, reader = client_of("guard"), client_of("read")
    play_walk(server, "guarded")
    path = f"/v1/incidents/{incidents_of(server, stream='guarded')[0]['id']}"
    eventually(lambda: server.http.get(f"{path}/clip.mp4").is_success)
    scope = {"minutes": 5, "streams": ["guarded"], "zones": ["crane"]}
    allowed = [("GET", f"{path}/clip.mp4", None), ("GET", f"{path}/evidence.zip", None)]
    allowed += [
        ("PATCH", path, {"state": "acknowledged"}),
        ("POST", "/v1/disarm", scope),
        ("DELETE", "/v1/disarm", None),
    ]
    for method, route, body in allowed:
        assert reader.request(method, route, json=body).status_code == 403
        assert guard.request(method, route, json=body).is_success
    for route in "PATCH /v1/site", "DELETE /v1/streams/guarded", "GET /v1/audit", "GET /v1/destinations":
        assert guard.request(*route.split(), json={}).status_code == 403
    assert reader.get(path).json()["handled_by"] == "night guard" and reader.get(f"{path}/picture.jpg").is_success

    server.http.patch("/v1/streams/guarded", json={"source": "walk.mp4", "zones": [CRANE]}).raise_for_status()
    entries = server.http.get("/v1/audit", params={"limit": 5}).json()["entries"]
    assert [(each["who"], each["action"], each["details"]) for each in entries] == [
        ("MSPW_TOKEN", "PATCH /v1/streams/guarded", {"source": "***", "zones": ["crane"]}),
        ("night guard", "DELETE /v1/disarm", {}),
        ("night guard", "POST /v1/disarm", scope),
        ("night guard", f"PATCH {path}", {"state": "acknowledged"}),
        ("night guard", f"GET {path}/evidence.zip", {}),
    ]


def test_one_zone_can_be_disarmed_and_a_mistyped_name_is_refused(server, client_of):
    guard = client_of("guard")
    server.add("named", "person.mp4", zones=[CRANE | {"alert": False}])
    for scope in {"zones": ["crain"]}, {"streams": ["gait"]}:
        assert "named" in guard.post("/v1/disarm", json={"minutes": 5, **scope}).json()["detail"]
    guard.post("/v1/disarm", json={"minutes": 5, "zones": ["crane"]}).raise_for_status()
    assert len(play_walk(server, "partly", zones=[CRANE, CRANE | {"name": "store"}], lines=[])) == 4
    assert [each["zone"] for each in incidents_of(server, stream="partly")] == ["store"]


def test_after_a_false_alarm_the_same_thing_is_silent_and_someone_who_moves_is_not(server):
    for name in "poster.mp4", "poster-again.mp4":
        write_video(server.media_dir / name, [scene()] * 10)
    server.add("poster", "poster.mp4", realtime=False, zones=[YARD])
    server.wait_for("poster", "ended")
    (first,) = incidents_of(server, stream="poster")
    assert server.http.patch(f"/v1/incidents/{first['id']}", json={"state": "false_alarm"}).json()["ended"]
    play_walk(server, "walker")
    for source, incidents in ("poster-again.mp4", 1), ("walk.mp4", 2):
        server.http.patch("/v1/streams/poster", json={"source": source}).raise_for_status()
        server.wait_for("poster", "ended")
        assert len(incidents_of(server, stream="poster")) == incidents
    assert len(events_of(server, stream="poster", type="zone_entered")) == 3


def test_a_clip_can_be_read_while_it_grows_and_its_evidence_has_true_sums(server):
    server.add("filmed", "person.mp4", loop=True, zones=[YARD])
    (incident,) = eventually(lambda: incidents_of(server, stream="filmed"))
    path = f"/v1/incidents/{incident['id']}"
    early = eventually(lambda: (reply := server.http.get(f"{path}/clip.mp4")).is_success and reply.content)
    eventually(lambda: frames_in(server.http.get(f"{path}/clip.mp4").content) > frames_in(early))
    assert server.http.get(f"{path}/clip.mp4", headers={"Range": "bytes=4-7"}).content == b"ftyp"

    archive = zipfile.ZipFile(io.BytesIO(server.http.get(f"{path}/evidence.zip").content))
    files = {name: archive.read(name) for name in archive.namelist()}
    sums = files.pop("SHA256SUMS").decode().splitlines()
    assert sums == [f"{hashlib.sha256(data).hexdigest()}  {name}" for name, data in files.items()]
    assert frames_in(files["clip.mp4"]) and Image.open(io.BytesIO(files["still.jpg"])).size == (WIDTH, HEIGHT)
    assert json.loads(files["events.json"]) == events_of(server, stream="filmed")
    assert json.loads(files["incident.json"])["camera"] == "filmed"
    assert server.http.get(path).json()["clip"] == f"{path}/clip.mp4"
    assert server.http.get("/v1/storage").json()["evidence_days"] > 0


@pytest.mark.usefixtures("client_of")
def test_without_clips_no_face_is_kept(server):
    server.http.patch("/v1/site", json={"clips": False}).raise_for_status()
    server.add("private", "person.mp4", loop=True, zones=[YARD])
    (incident,) = eventually(lambda: incidents_of(server, stream="private"))
    watch_for(server, "private", 1)
    assert server.http.get(f"/v1/incidents/{incident['id']}/clip.mp4").status_code == 404
    assert not (server.data_dir / "incidents" / str(incident["id"])).exists()
