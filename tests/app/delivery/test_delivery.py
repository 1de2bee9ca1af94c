import json

import pytest
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from tests.app.support.cameras import LOOPBACK, HttpCamera, free_port
from tests.app.support.receivers import PASSWORD, USER, Broker, Subscriber, Webhook
from tests.app.support.server import Server, eventually
from tests.app.support.yard import EVERYWHERE, GATE, events_of, play_walk

LOGIN = {"username": USER, "password": PASSWORD}


def add(server, name, url, **fields):
    reply = server.http.post("/v1/destinations", json={"name": name, "url": url, **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()


def read(server, name):
    return server.http.get(f"/v1/destinations/{name}").json()


def once_each(events):
    return list({event["id"]: event for event in events}.values())


def test_nothing_is_lost_when_the_broker_stops_and_the_service_is_killed(tmp_path):
    with Broker(tmp_path) as broker, Subscriber(broker) as subscriber, Webhook() as hook, Server(tmp_path) as server:
        add(server.ready(), "broker", broker.url, **LOGIN)
        add(server, "hook", hook.url)
        first = play_walk(server, "first")
        eventually(lambda: once_each(subscriber.events()) == once_each(hook.events()) == first)
        eventually(lambda: read(server, "hook")["waiting"] == 0)

        broker.stop()
        hook.status = 503
        play_walk(server, "second")
        server.add("dead", f"rtsp://{LOOPBACK}:{free_port()}/none")
        eventually(lambda: events_of(server, type="camera_offline"))
        assert (read(server, "broker")["waiting"] >= 4, read(server, "hook")["waiting"]) == (True, 4)
        assert "do not take their alerts: 2" in server.problems()
        server.kill()

        broker.start()
        hook.status = 200
        server.start().ready()
        server.wait_for("dead", "reconnecting")
        everything = events_of(server)
        assert len(everything) == 7
        eventually(lambda: once_each(subscriber.events()) == everything, context=subscriber.events)
        eventually(lambda: hook.events() == everything, context=hook.events)
        assert server.http.get("/v1/streams/second/counts").json()["lines"][0]["in"] == 1
        assert PASSWORD not in server.log and "Traceback" not in server.log

        eventually(lambda: subscriber.latest["mspw/status"] == "online")
        server.kill()
        eventually(lambda: subscriber.latest["mspw/status"] == "offline")


def test_webhooks_are_signed_filtered_and_wait_for_a_mended_address(server):
    with Webhook() as hook:
        wrong = f"http://{LOOPBACK}:{free_port()}/"
        secret = add(server, "hook", wrong, types=["zone_entered", "zone_left"], streams=["signed"], **LOGIN)["secret"]
        play_walk(server, "other")
        wanted = [event for event in play_walk(server, "signed") if "zone" in event]
        assert "cannot reach it" in eventually(lambda: read(server, "hook")["error"])
        server.http.patch("/v1/destinations/hook", json=read(server, "hook") | {"url": hook.url}).raise_for_status()
        eventually(lambda: read(server, "hook")["waiting"] == 0)
    assert [Verifier(secret).verify(body, headers) for headers, body in hook.taken] == wanted
    assert len({headers["webhook-id"] for headers, _ in hook.taken}) == 2
    headers, body = hook.taken[0]
    assert headers["Authorization"].startswith("Basic ")
    with pytest.raises(WebhookVerificationError):
        Verifier(secret).verify(body.replace(b"crane", b"canteen"), headers)


def test_a_redirect_is_not_followed_and_a_test_goes_only_where_it_is_sent(server):
    with Webhook(307) as moved, Webhook() as other:
        add(server, "moved", moved.url)
        add(server, "other", other.url)
        assert server.http.post("/v1/destinations/moved/test").status_code == 202
        assert "307" in eventually(lambda: read(server, "moved")["error"])
        moved.status = 200
        eventually(lambda: read(server, "moved")["waiting"] == read(server, "other")["waiting"] == 0)
    assert ([event["type"] for event in moved.events()], set(moved.paths), other.paths) == (["test"], {"/alerts"}, [])
    assert read(server, "moved")["error"] is None


def test_secrets_stay_secret(server):
    added = add(server, "hook", f"http://{USER}:hunter2@{LOOPBACK}:{free_port()}/")
    listing = server.http.get("/v1/destinations").text
    assert "hunter2" not in listing + json.dumps(added) + server.log and added["secret"] not in listing
    moved = server.http.patch("/v1/destinations/hook", json={"url": f"http://localhost:{free_port()}/"})
    assert "password again" in moved.json()["detail"]
    reader = server.http.post("/v1/tokens", json={"name": "reader"}).json()
    assert server.client(reader["token"]).get("/v1/destinations").status_code == 403
    server.http.delete(f"/v1/tokens/{reader['id']}")


def test_home_assistant_discovers_entities_that_follow_the_stream(server, tmp_path):
    def entities():
        configs = (json.loads(text) for topic, text in subscriber.latest.items() if topic.startswith("homeassistant/"))
        return {config["name"]: config for config in configs}

    def states():
        """As Home Assistant would show them."""
        latest = subscriber.latest
        return {
            name: latest.get(config["state_topic"])
            for name, config in entities().items()
            if all(latest.get(each["topic"]) == "online" for each in config["availability"]) and name != "Event"
        }

    totals = {"gate in": "0", "gate out": "0", "Armed": "ON"}
    with Broker(tmp_path) as broker, Subscriber(broker) as subscriber:
        add(server, "broker", broker.url, username=USER, password="wrong", topic_prefix="/site/7/")
        assert "authorized" in eventually(lambda: read(server, "broker")["error"])
        server.http.patch("/v1/destinations/broker", json=LOGIN).raise_for_status()
        server.add("north.gate", "person.mp4", loop=True, zones=[{"name": "a/#+", "polygon": EVERYWHERE}], lines=[GATE])
        watching = {"People": "1", "a/#+ people": "1", "a/#+": "ON", "Watching": "online"}
        eventually(lambda: states() == watching | totals, context=states)
        assert "zone_entered" in entities()["Event"]["event_types"]
        eventually(lambda: entities()["Event"]["state_topic"] in subscriber.latest)
        with Subscriber(broker, "late") as late:
            eventually(lambda: late.latest.get("site/7/north.gate/people") == "1")

        server.http.patch("/v1/streams/north.gate", json={"loop": False})
        eventually(lambda: states() == {"Watching": "offline"} | totals, context=states)

        server.http.patch("/v1/destinations/broker", json={"password": "wrong"})
        eventually(lambda: subscriber.latest["site/7/status"] == "offline")
        server.clear()
        server.http.patch("/v1/destinations/broker", json=LOGIN)
        eventually(lambda: entities().keys() == {"Armed"}, context=entities)


def test_a_test_reveals_a_broker_that_drops_our_topics(server, tmp_path):
    with Broker(tmp_path, f"user {USER}\ntopic readwrite allowed/#\n") as broker:
        add(server, "broker", broker.url, **LOGIN)
        for prefix, is_denied in ("mspw", True), ("allowed", False):
            server.http.patch("/v1/destinations/broker", json={"topic_prefix": prefix}).raise_for_status()
            server.http.post("/v1/destinations/broker/test").raise_for_status()
            eventually(lambda: read(server, "broker")["waiting"] == 0)
            assert ("access list" in str(read(server, "broker")["error"])) == is_denied
            assert ("do not take their alerts" in server.problems()) == is_denied


def test_the_service_reports_to_nobody_but_its_destinations(tmp_path, monkeypatch):
    """onnxruntime's telemetry begins with a device id in the user's cache folder."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    with HttpCamera() as web, Webhook() as hook, Server(tmp_path, environment=home) as server:
        add(server, "hook", hook.url)
        server.add("gate", web.url(), zones=[{"name": "yard", "polygon": EVERYWHERE}])
        eventually(hook.events)
        sockets = [each for process in (server.process, *server.workers()) for each in process.net_connections()]
        outgoing = {tuple(each.raddr) for each in sockets if each.laddr.port != server.http.base_url.port}
    assert outgoing - {hook.server_address} == {(LOOPBACK, web.port)}
    assert list(tmp_path.rglob("Microsoft")) == []
