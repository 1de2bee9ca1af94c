import cv2
import numpy as np
import pytest
from deepstack.core import DeepstackException, DeepstackObject

from tests.app.support.media import HEIGHT, PERSON_X, WIDTH, encoded, scene
from tests.app.support.server import PATIENCE_S

ROUTE = "/v1/vision/detection"


def client(server, key, **options):
    return DeepstackObject("127.0.0.1", server.http.base_url.port, key, PATIENCE_S, **options)


def test_the_real_client_finds_the_person_with_a_read_token(server):
    reader = server.http.post("/v1/tokens", json={"name": "frigate"}).json()
    best = client(server, reader["token"]).detect(encoded(scene()))[0]
    server.http.delete(f"/v1/tokens/{reader['id']}")
    assert (best["label"], 0.45 <= best["confidence"] <= 1) == ("person", True)
    assert {type(best[edge]) for edge in ("x_min", "y_min", "x_max", "y_max")} == {int}
    assert 0 <= best["x_min"] < PERSON_X < best["x_max"] <= WIDTH and 0 <= best["y_min"] < best["y_max"] <= HEIGHT
    with pytest.raises(DeepstackException, match="401"):
        client(server, reader["token"]).detect(encoded(scene()))


def test_nobody_is_an_empty_list(server):
    assert client(server, server.token).detect(encoded(scene(empty=True))) == []
    assert client(server, server.token, min_confidence=1).detect(encoded(scene())) == []


def test_a_crowd_gives_the_best_twenty_first(server):
    crowd = cv2.resize(np.tile(scene()[:, 24:104], (3, 10, 1)), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    reply = server.http.post(ROUTE, files={"image": encoded(crowd)}, data={"min_confidence": " 0,01"}).json()
    confidences = [each["confidence"] for each in reply["predictions"]]
    assert (reply["success"], len(confidences), confidences) == (True, 20, sorted(confidences, reverse=True))


@pytest.mark.parametrize(
    ("fields", "files", "status", "cause"),
    [
        ({"api_key": ""}, {"image": b"x"}, 401, "api_key"),
        ({}, {"photo": b"x"}, 422, "no image"),
        ({}, {"image": b"not a picture"}, 422, "image"),
        *(({"min_confidence": typed}, {"image": b"x"}, 422, "from 0 to 1") for typed in ("60", "nan", "high")),
    ],
)
def test_a_refusal_is_json_in_the_protocols_shape(server, fields, files, status, cause):
    reply = server.client().post(ROUTE, data={"api_key": server.token} | fields, files=files)
    assert (reply.status_code, reply.json()["success"], reply.json()["predictions"]) == (status, False, [])
    assert cause in reply.json()["error"]
