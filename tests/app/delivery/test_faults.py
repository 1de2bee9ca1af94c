import json
import socket
import ssl
from datetime import UTC, datetime

import pytest
import trustme

from tests.app.delivery.test_delivery import LOGIN, add, read
from tests.app.support.cameras import LOOPBACK
from tests.app.support.receivers import Broker, Subscriber, Webhook
from tests.app.support.server import PATIENCE_S, Server, eventually
from tests.app.support.yard import play_walk


def send_test(server, name):
    return server.http.post(f"/v1/destinations/{name}/test").raise_for_status().json()


def test_a_receiver_that_is_gone_is_left_alone_until_it_is_tested(server):
    with Webhook(410) as hook:
        add(server, "hook", hook.url)
        send_test(server, "hook")
        gone = eventually(lambda: (found := read(server, "hook"))["status"] == "gone" and found)
        play_walk(server, "gone")
        assert (gone["next_try"], read(server, "hook")["waiting"], len(hook.paths)) == (None, 4, 1)
        hook.status = 200
        send_test(server, "hook")
        eventually(lambda: read(server, "hook")["status"] == "ok")
    assert (len(hook.taken), len(hook.connections)) == (5, 2)


@pytest.mark.parametrize(("status", "headers", "wait_s"), [(503, {"Retry-After": "600"}, 600), (429, {}, 5)])
def test_a_receiver_that_asks_for_time_is_given_it(server, status, headers, wait_s):
    with Webhook(status) as hook:
        hook.headers, asked = headers, datetime.now(UTC)
        add(server, "hook", hook.url)
        send_test(server, "hook")
        next_try = datetime.fromisoformat(eventually(lambda: read(server, "hook")["next_try"]))
    assert wait_s <= (next_try - asked).total_seconds() < wait_s + 60


def test_a_refusal_is_shown_in_its_own_words_and_can_be_skipped(server):
    with Webhook(422) as hook:
        hook.reply = b"<html><style>p {}</style><p>Unknown key hunter2</p>"
        add(server, "hook", hook.url, types=["zone_entered", "zone_left"], headers={"X-Key": "hunter2"}, password="pw")
        for name in "skipped", "skipped-too":
            play_walk(server, name)
        stuck = eventually(lambda: (found := read(server, "hook"))["error"] and found)
        assert stuck["error"].endswith(": Unknown key ***")
        assert (stuck["waiting"], stuck["headers"]) == (4, {"X-Key": "***"})
        assert server.http.post("/v1/destinations/hook/skip").json()["waiting"] == 3
        assert server.http.post("/v1/destinations/hook/skip?all=true").json()["waiting"] == 0
        hook.status = 200
        server.http.patch("/v1/destinations/hook", json=stuck).raise_for_status()
        send_test(server, "hook")
        ((headers, body),) = eventually(lambda: hook.taken)
    assert (json.loads(body)["type"], headers["X-Key"], headers["Authorization"]) == ("test", "hunter2", "Basic OnB3")


def test_certificates_are_checked(tmp_path):
    def serving(authority):
        authority.issue_cert(LOOPBACK).configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        return Webhook(tls=context)

    ours, trusted = trustme.CA(), tmp_path / "ca.pem"
    ours.cert_pem.write_to_path(trusted)
    ours.issue_cert(LOOPBACK).private_key_and_cert_chain_pem.write_to_path(tmp_path / "broker.pem")
    environment = {"SSL_CERT_FILE": str(trusted), "REQUESTS_CA_BUNDLE": str(trusted)}
    with (
        serving(ours) as good,
        serving(trustme.CA()) as forged,
        Broker(tmp_path, certificate=tmp_path / "broker.pem") as broker,
        Server(tmp_path, environment=environment) as server,
    ):
        sound = {"hook": good.url, "broker": broker.url, "people": good.url.replace("https", "jsons")}
        unsound = {"forged": forged.url, "forged-people": forged.url.replace("https", "jsons")}
        for name, url in (sound | unsound | {"misnamed": broker.url.replace(LOOPBACK, "localhost")}).items():
            add(server, name, url, **LOGIN)
            send_test(server, name)
        for name in sound:
            eventually(lambda name=name: read(server, name)["status"] == "ok", context=lambda: server.log)
        for name in *unsound, "misnamed":
            assert "certificate" in eventually(lambda name=name: read(server, name)["error"])
    assert (len(good.taken), forged.paths) == (2, [])


def test_home_assistant_has_a_switch_that_disarms_and_ignores_a_retained_command(server, tmp_path):
    def minutes_left():
        until = server.http.get("/v1/disarm").json()["until"]
        return until and round((datetime.fromisoformat(until) - datetime.now(UTC)).total_seconds() / 600) * 10

    with Broker(tmp_path) as broker, Subscriber(broker) as home:
        home.publish("mspw/armed/set", "OFF", retain=True)
        add(server, "home", broker.url, **LOGIN)
        send_test(server, "home")
        eventually(lambda: read(server, "home")["status"] == "ok")
        (switch,) = (json.loads(text) for topic, text in home.latest.items() if "/switch/" in topic)
        assert minutes_left() is None
        for command, minutes, state in ("OFF", 60, "OFF"), ("ON", None, "ON"), ("20", 20, "OFF"):
            home.publish(switch["command_topic"], "nonsense")
            home.publish(switch["command_topic"], command)
            eventually(lambda state=state: home.latest[switch["state_topic"]] == state)
            assert minutes_left() == minutes
    assert server.http.get("/v1/audit").json()["entries"][0]["who"] == "destination home"


def test_the_heartbeat_beats_only_while_the_site_is_watched(server):
    with Webhook() as monitor:
        server.http.patch("/v1/site", json={"heartbeat_url": f"{monitor.url}/s3cret?status=up"}).raise_for_status()
        reader = server.http.post("/v1/tokens", json={"name": "reader"}).json()
        assert "s3cret" not in server.client(reader["token"]).get("/v1/site").text
        server.http.delete(f"/v1/tokens/{reader['id']}")
        assert monitor.paths == []
        server.add("beating", "person.mp4", loop=True)
        assert eventually(lambda: monitor.paths) == ["/alerts/s3cret?status=up"]
        monitor.status = 404
        server.http.patch("/v1/site", json={"heartbeat_url": f"{monitor.url}/mistyped"}).raise_for_status()
        assert "404" in eventually(lambda: server.http.get("/v1/site").json()["heartbeat_error"])
        assert "heartbeat_url" in server.problems()


def test_a_brokers_password_without_a_user_is_sent_with_an_empty_one(server):
    """MQTT 3.1.1 allows the password's flag only beside the user name's."""
    with socket.create_server((LOOPBACK, 0)) as broker:
        broker.settimeout(PATIENCE_S)
        add(server, "broker", f"mqtt://:hunter2@{LOOPBACK}:{broker.getsockname()[1]}")
        with broker.accept()[0] as connection:
            connect = connection.recv(1000)
    flags = connect.partition(b"MQTT\x04")[2][0]
    assert (flags & 0xC0, connect.endswith(b"offline" + b"\0\0" + b"\0\7hunter2")) == (0xC0, True)
