import pytest


@pytest.fixture
def server(server):
    yield server
    for destination in server.http.get("/v1/destinations").json()["destinations"]:
        server.http.delete(f"/v1/destinations/{destination['name']}").raise_for_status()
    server.http.delete("/v1/disarm").raise_for_status()
    server.http.patch("/v1/site", json={"name": None, "heartbeat_url": None}).raise_for_status()
