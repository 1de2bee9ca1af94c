import json
import os
import re
import subprocess
import sys

from tests.app.support.media import encoded, finds_the_person, scene, write_video
from tests.app.support.programs import ROOT, program
from tests.app.support.server import PATIENCE_S


def test_the_examples_in_the_api_manual_run(server, tmp_path):
    program("curl")
    (tmp_path / "photo.jpg").write_bytes(encoded(scene()))
    write_video(server.media_dir / "gate.mp4", 10)
    environment = os.environ | {"MSPW": server.url, "TOKEN": server.token}

    def run(language, code):
        command = [sys.executable if language == "python" else "sh", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=PATIENCE_S)

    _, *examples = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)
    photo, stream, followed, token = (run(*example) for example in examples)
    assert finds_the_person(json.loads(photo))
    assert (json.loads(stream)["name"], json.loads(token)["role"]) == ("gate", "read")
    assert "'label': 'person'" in followed
