import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tests.app.support.media import encoded, finds_the_person, scene, write_video
from tests.app.support.programs import program
from tests.app.support.receivers import Webhook
from tests.app.support.server import PATIENCE_S, eventually
from tests.support.manual import examples


@pytest.fixture
def run(server, tmp_path):
    program("curl")
    (tmp_path / "photo.jpg").write_bytes(encoded(scene()))
    write_video(server.media_dir / "gate.mp4", 10)
    environment = os.environ | {"MSPW": server.url, "TOKEN": server.token}

    def run(language, code):
        command = [sys.executable if language == "python" else "sh", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=PATIENCE_S)

    return run


def test_the_examples_in_the_api_manual_run(run):
    _, *runnable = (example for example in examples("docs/api.md") if example[0] in ("sh", "python"))
    photo, listed, stream, followed, token = (run(*example) for example in runnable)
    assert finds_the_person(json.loads(photo))
    assert listed.startswith("person 0.")
    assert (json.loads(stream)["name"], json.loads(token)["role"]) == ("gate", "read")
    assert "'label': 'person'" in followed


def test_the_examples_in_the_site_manual_run(run, server):
    server.add("gate", "gate.mp4")
    stream, site = (json.loads(run(*example)) for example in examples("docs/site.md"))
    server.http.patch("/v1/site", json={"time_zone": None})
    assert [shape["name"] for shape in stream["zones"] + stream["lines"]] == ["Under the crane", "Main gate"]
    assert site["time_zone"] == "Europe/London"


def test_the_webhook_examples_in_the_alerts_manual_run(run, server):
    _, (_, adding), (_, verifying), *_ = examples("docs/alerts.md")
    with Webhook() as hook:
        local = adding.replace("https://example.com/alerts", hook.url)
        assert urlsplit(hook.url).netloc in local
        secret = json.loads(run("sh", local))["secret"]
        server.http.post("/v1/destinations/office/test").raise_for_status()
        ((headers, body),) = eventually(lambda: hook.taken)
        server.http.delete("/v1/destinations/office")
    names = {"secret": secret, "request_body": body, "request_headers": headers}
    exec(verifying, names)
    assert names["event"] == json.loads(body)
