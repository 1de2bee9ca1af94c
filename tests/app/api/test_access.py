import re

import pytest
from websockets import ConnectionClosedError, InvalidStatus

from tests.app.support.media import encoded, scene
from tests.app.support.server import Server, receive

SOCKET = "/v1/streams/gate/ws"
ELSEWHERE = "http://127.0.0.1:1"


@pytest.fixture
def reader(server):
    return server.http.post("/v1/tokens", json={"name": "wall display", "role": "read"}).json()


@pytest.fixture
def gate(server):
    server.add("gate", "person.mp4", loop=True, fps=5)


def signed_in(server, token):
    browser = server.client()
    browser.post("/v1/session", json={"token": token}, headers={"Origin": server.url}).raise_for_status()
    return browser


def test_every_documented_route_needs_a_token_but_health_and_sign_in(server):
    paths = server.client().get("/openapi.json").json()["paths"]
    for token in None, "wrong":
        with server.client(token) as stranger:
            statuses = {
                (method, path): stranger.request(method, re.sub(r"{\w+}", "1", path)).status_code
                for path in paths
                for method in paths[path]
            }
        open_routes = {route for route, status in statuses.items() if status != 401}
        assert open_routes == {(m, p) for m, p in statuses if "security" not in paths[p][m]}
        assert open_routes - {("post", "/v1/vision/detection")} == {("get", "/healthz"), ("post", "/v1/session")}


def test_the_docs_page_needs_no_internet(server):
    stranger = server.client()
    page = stranger.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) >= 2
    assert "://" not in page
    assert {stranger.get(asset).status_code for asset in assets} == {200}


def test_a_read_token_reads_and_changes_nothing(server, reader, gate):
    client = server.client(reader["token"])
    assert client.get("/v1/streams/gate").status_code == client.get("/metrics").status_code == 200
    assert client.post("/v1/detect", content=encoded(scene())).status_code == 200
    refused = [
        client.post("/v1/streams", json={"name": "yard", "source": "person.mp4"}),
        client.patch("/v1/streams/gate", json={"fps": 1}),
        client.delete("/v1/streams/gate"),
        client.get("/v1/tokens"),
        client.get("/v1/%74okens"),
        client.post("/v1/tokens", json={"name": "me", "role": "admin"}),
        client.delete(f"/v1/tokens/{reader['id']}"),
        signed_in(server, reader["token"]).delete("/v1/streams/gate"),
    ]
    assert {reply.status_code for reply in refused} == {403}


def test_tokens_are_listed_and_stored_without_their_secrets(server, reader):
    listed = server.http.get("/v1/tokens")
    assert {"id": reader["id"], "name": "wall display", "role": "read"}.items() <= listed.json()["tokens"][-1].items()
    assert reader["token"] not in listed.text
    assert not any(reader["token"].encode() in path.read_bytes() for path in server.data_dir.rglob("*.*"))


def test_revoking_a_token_ends_its_sessions_and_sockets(server, reader, gate):
    browser = signed_in(server, reader["token"])
    with server.socket(SOCKET, subprotocols=[reader["token"]]) as socket:
        receive(socket, "detections")
        assert server.http.delete(f"/v1/tokens/{reader['id']}").status_code == 204
        with pytest.raises(ConnectionClosedError, match="1008"):
            receive(socket, "nothing")
    assert browser.get("/v1/streams").status_code == server.client(reader["token"]).get("/metrics").status_code == 401
    assert server.http.delete("/v1/tokens/environment").status_code == 409


def test_a_page_elsewhere_passes_its_token_as_a_subprotocol(server, reader, gate):
    with server.socket(SOCKET, subprotocols=["bearer", reader["token"]], origin=ELSEWHERE) as socket:
        assert socket.subprotocol == "bearer"
        assert receive(socket, "detections")["source"] == "gate"
    for options in {"subprotocols": ["bearer", "wrong"]}, {"origin": server.url}:
        with pytest.raises(InvalidStatus, match="401"):
            server.socket(SOCKET, **options)


def test_the_cookie_is_httponly_samesite_and_ends_at_sign_out(server):
    browser = server.client()
    assert browser.post("/v1/session", json={"token": "wrong"}).status_code == 401
    cookie = browser.post("/v1/session", json={"token": f" {server.token}\n"}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "Secure" not in cookie
    assert server.token not in cookie
    assert browser.get("/v1/session").json()["role"] == "admin"
    assert browser.delete("/v1/session").status_code == 204
    assert server.client().get("/v1/session", headers={"Cookie": cookie.split(";")[0]}).status_code == 401


def test_the_cookie_is_secure_behind_a_tls_proxy(server):
    reply = server.client().post("/v1/session", json={"token": server.token}, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in reply.headers["set-cookie"]


def test_the_cookie_is_honoured_only_from_our_own_origin(server, gate):
    browser = signed_in(server, server.token)
    foreign = [{"Origin": ELSEWHERE}, {"Origin": "null"}, {"Referer": f"{ELSEWHERE}/"}, {"Sec-Fetch-Site": "same-site"}]
    for headers in foreign:
        assert browser.delete("/v1/streams/gate", headers=headers).status_code == 403
        assert browser.get("/v1/streams", headers=headers).status_code == 403
        assert server.client().post("/v1/session", json={"token": server.token}, headers=headers).status_code == 403
        assert server.http.get("/v1/streams", headers=headers).status_code == 200
    cookie = {"Cookie": f"mspw_session={browser.cookies['mspw_session']}"}
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(SOCKET, additional_headers=cookie, origin=ELSEWHERE)
    with server.socket(SOCKET, additional_headers=cookie, origin=server.url) as socket:
        assert receive(socket, "detections")


def test_the_first_token_is_private_shown_once_and_can_be_replaced(tmp_path):
    with Server(tmp_path, token=None) as server:
        token_file, first = server.data_dir / "token", server.token
        assert server.url.startswith("http://127.0.0.1:")
        assert token_file.read_text().strip() == first
        assert {path.stat().st_mode & 0o777 for path in server.data_dir.iterdir() if path.is_file()} == {0o600}
        assert "only admin token" in server.http.delete("/v1/tokens/first").json()["detail"]
        server.token = server.http.post("/v1/tokens", json={"name": "second", "role": "admin"}).json()["token"]
        cookies = dict(signed_in(server, server.token).cookies)

        server.restart()
        assert first not in server.log
        assert server.client(first).delete("/v1/tokens/first").status_code == 204

        server.restart()
        assert "Admin token" not in server.log
        assert server.client(first).get("/v1/streams").status_code == 401
        assert server.client(cookies=cookies).get("/v1/session").json()["name"] == "second"
