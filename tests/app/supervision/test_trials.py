from tests.app.support.server import eventually

EVERYWHERE = {"name": "all", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def test_a_trial_is_shown_and_is_no_part_of_the_site_until_it_is_made_one(server):
    def records(kind):
        return server.http.get(f"/v1/{kind}", params={"stream": "tried"}).json()[kind]

    video = (server.media_dir / "person.mp4").read_bytes()
    assert server.http.post("/v1/videos?name=tried", content=video).json()["trial"]
    server.http.patch("/v1/streams/tried", json={"zones": [EVERYWHERE]}).raise_for_status()
    first = server.result("tried", lambda result: any(zone["people"] for zone in result.get("zones", [])))
    server.result("tried", lambda result: result["frame"] > first["frame"] + 10)
    assert [stream["name"] for stream in server.streams()] == ["tried"]
    assert (records("events"), records("incidents")) == ([], [])
    assert "tried" not in server.http.get("/metrics").text

    server.http.patch("/v1/streams/tried", json={"trial": False}).raise_for_status()
    eventually(lambda: records("incidents"))
    assert records("events")[0]["type"] == "zone_entered"
    assert "only a new stream" in server.http.patch("/v1/streams/tried", json={"trial": True}).json()["detail"]
