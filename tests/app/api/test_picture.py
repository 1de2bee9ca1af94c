"""A source's picture before it is saved."""

import base64
import io

import numpy as np
from PIL import Image

from tests.app.support.cameras import HttpCamera
from tests.app.support.media import HEIGHT, WIDTH, scene


def take(server, source, **fields):
    return server.http.post("/v1/picture", json={"source": source, **fields})


def pixels(reply):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(reply.json()["jpeg"])))).astype(int)


def test_a_cameras_picture_is_turned_and_stretched_and_nothing_is_stored(server, rtsp, camera):
    turned = take(server, rtsp.url("gate"), rotation=90)
    assert np.abs(pixels(turned) - np.rot90(scene(), -1)).mean() < 6
    wide = take(server, "person.mp4", aspect="2:1", max_width=100)
    assert (wide.json()["width"], wide.json()["height"], pixels(wide).shape) == (2 * HEIGHT, HEIGHT, (50, 100, 3))
    assert server.streams() == []


def test_a_stored_password_is_used_only_for_its_own_camera(server):
    with HttpCamera(login="admin:hunter2") as camera, HttpCamera() as other:
        assert "wrong password" in take(server, camera.url(login="admin:wrong")).json()["detail"]
        masked = server.add("stored", camera.url(login="admin:hunter2"))["source"]
        assert take(server, masked, stream="stored").json()["width"] == WIDTH
        assert "type the password" in take(server, other.url(login="admin:***"), stream="stored").json()["detail"]
        assert other.requested == []
    assert "hunter2" not in server.log + server.http.get("/v1/audit").text


def test_a_file_outside_the_media_folder_is_refused(server):
    assert "inside the media folder" in take(server, "../log.txt").json()["detail"]
    assert "no such video" in take(server, "missing.mp4").json()["detail"]
