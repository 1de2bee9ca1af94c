import socket
from contextlib import ExitStack

import pytest

from app import limits
from tests.app.support.media import encoded, finds_the_person, png_header, scene
from tests.app.support.server import PATIENCE_S, eventually

PHOTO = encoded(scene())


def begin_upload(server, length):
    """A connection that has sent an upload's headers, and none of its body."""
    connection = socket.create_connection((server.http.base_url.host, server.http.base_url.port), PATIENCE_S)
    headers = f"Host: test\r\nAuthorization: Bearer {server.token}\r\nContent-Length: {length}"
    connection.sendall(f"POST /v1/detect HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


@pytest.mark.parametrize(
    "body",
    [
        {"content": PHOTO},
        {"content": PHOTO, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"files": {"image": ("notes.txt", PHOTO, "text/plain")}},
        {"files": {"image": (None, PHOTO)}, "data": {"other": "field"}},
    ],
)
def test_an_image_is_known_by_its_content(server, body):
    result = server.http.post("/v1/detect", **body).json()
    assert finds_the_person(result)
    assert list(result) == ["source", "frame", "width", "height", "windows", "cpu_ms", "detections"]
    assert list(result["detections"][0]) == ["label", "score", "box"]


def test_options_come_from_the_query(server):
    def detect(**query):
        return server.http.post("/v1/detect", content=PHOTO, params=query).json()

    assert detect(budget=100)["windows"] <= 100
    assert detect(seed=3)["detections"] == detect(seed=3)["detections"]
    assert finds_the_person(detect(search="sliding", model="fpdw", min_height=80))
    assert detect(min_score=1)["detections"] == []
    assert detect(min_score=1)["windows"] == detect(min_score=0)["windows"]
    assert detect(gear=True)["detections"] == [detect()["detections"][0] | {"helmet": "not_worn", "vest": "not_worn"}]


@pytest.mark.parametrize(
    ("request_parts", "status", "cause"),
    [
        ({"content": b""}, 422, "no image"),
        ({"content": b"hello"}, 422, "not an image"),
        ({"content": PHOTO[: len(PHOTO) // 2]}, 422, "damaged or cut short"),
        ({"files": {"file": PHOTO}}, 422, "multipart field `image`"),
        ({"files": [("image", PHOTO), ("image", PHOTO)]}, 422, "one image"),
        ({"content": PHOTO, "headers": {"Content-Type": "multipart/form-data"}}, 422, "boundary"),
        ({"content": png_header(60_000, 60_000)}, 413, "70 megapixels"),
        ({"content": PHOTO, "params": {"model": "detector/models/fpdw.npz"}}, 422, "no such model"),
        ({"content": PHOTO, "params": {"gear": True, "model": "vehicle"}}, 422, "add the model `person`"),
        ({"content": PHOTO, "params": {"budget": 0}}, 422, "budget"),
        ({"content": PHOTO, "params": {"min_score": 50}}, 422, "min_score"),
        ({"content": PHOTO, "params": {"min_height": "nan"}}, 422, "min height"),
        ({"content": PHOTO, "params": {"min-score": 0.2}}, 422, "min-score"),
        ({"content": encoded(scene(size=(2400, 2000))), "params": {"min_height": 12}}, 413, "at least 18"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(server, request_parts, status, cause):
    reply = server.http.post("/v1/detect", **request_parts)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_too_many_bytes_are_refused_before_they_are_sent(server):
    with begin_upload(server, limits.PHOTO_BYTES + 1) as connection:
        assert connection.recv(1024).startswith(b"HTTP/1.1 413")


def test_too_many_bytes_of_unstated_length_are_refused_in_bounded_memory(server):
    before = server.process.memory_info().rss
    peak = [before]

    def endless():
        for _ in range(3 * limits.PHOTO_BYTES // limits.MIB):
            peak.append(server.process.memory_info().rss)
            yield bytes(limits.MIB)

    assert server.http.post("/v1/detect", content=endless()).status_code == 413
    assert max(peak) - before < 1.5 * limits.PHOTO_BYTES


def test_past_the_queue_uploads_get_503_and_then_recover(server):
    with ExitStack() as stack:
        for _ in range(limits.UPLOADS_WAITING):
            stack.enter_context(begin_upload(server, 100))
        eventually(lambda: f"mspw_uploads_waiting {limits.UPLOADS_WAITING}" in server.http.get("/metrics").text)
        reply = server.http.post("/v1/detect", content=PHOTO)
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
    eventually(lambda: server.http.post("/v1/detect", content=PHOTO).status_code == 200)
