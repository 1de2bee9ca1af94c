import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from app.worker.preview import _ellipses
from detector.modes import Modes
from tests.app.support.media import encoded, scene
from tests.app.support.server import eventually
from tests.app.support.yard import write_walk


def test_a_previews_boxes_belong_to_its_picture(server):
    write_walk(server.media_dir / "moving.mp4")
    server.add("moving", "moving.mp4", realtime=False, loop=True)

    def preview_of_someone():
        preview = server.http.get("/v1/streams/moving/preview?max_width=192").json()
        return preview.get("result", {}).get("detections") and preview

    for _ in range(3):
        preview = eventually(preview_of_someone)
        rgb = np.asarray(Image.open(io.BytesIO(base64.b64decode(preview["jpeg"])))).astype(int)
        jacket_x = 2 * np.nonzero(rgb[..., 0] - rgb[..., 1] > 70)[1].mean()
        assert (rgb.shape, "stages" in preview) == ((80, 192, 3), False)
        assert jacket_x == pytest.approx(384 * (0.1 + 0.8 * (preview["result"]["frame"] % 50) / 49), abs=3)


def test_an_ellipse_follows_its_covariance():
    covariance = np.array([[[5.0, 4, 0], [4, 5, 0], [0, 0, 1]]])
    (ellipse,) = _ellipses(Modes(np.array([[10.0, 20, 4]]), covariance, np.zeros(1), np.ones(1)))
    assert (ellipse.centre, ellipse.radii) == ((10, 20), (1, 3))
    assert np.tan(ellipse.angle) == pytest.approx(-1, abs=0.02)


def test_a_refused_or_unplayable_video_says_why_and_leaves_no_file(server):
    assert "no video" in server.http.post("/v1/videos?name=empty").json()["detail"]
    assert server.http.post("/v1/videos?name=../up", content=b"x").status_code == 422
    video = (server.media_dir / "person.mp4").read_bytes()
    for content in b"%PDF-1.7\n" + b"not a video" * 200_000, video[: len(video) // 2]:
        assert "not a video" in server.http.post("/v1/videos?name=text", content=content).json()["detail"]
    assert "pixels a side" in server.http.post("/v1/videos?name=dot", content=encoded(scene(size=(1, 1)))).text
    assert server.streams() == []
    assert server.http.post("/v1/videos?name=text", content=video).status_code == 201
    assert server.http.post("/v1/videos?name=text", content=video).status_code == 409
    server.clear()
    assert list((server.media_dir / "uploaded").iterdir()) == []


def test_only_the_dashboards_own_files_are_public(server):
    with server.client() as stranger:
        assert "default-src 'self'" in stranger.get("/").headers["content-security-policy"]
        folder = re.search(r"/static/\w+", stranger.get("/").text)[0]
        assert {stranger.get(f"{folder}/{name}").status_code for name in ("..%2Fvideos.py", "videos.py")} == {404}


def test_the_page_is_always_fetched_and_its_files_only_once_and_compressed(server):
    with server.client() as stranger:
        page = stranger.get("/")
        path = re.search(r'src="(/static/\w+/main.js)"', page.text)[1]
        packed, plain = stranger.get(path), stranger.get(path, headers={"Accept-Encoding": "identity"})
        assert stranger.get("/static/0123456789ab/main.js").status_code == 404
    assert (page.headers["cache-control"], packed.headers["cache-control"]) == (
        "no-store",
        "max-age=31536000, immutable",
    )
    assert packed.text == plain.text and packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
    imported = re.findall(r'from "\./(.*)"', plain.text)
    assert imported and all(path.replace("main.js", name) in page.text for name in imported)
