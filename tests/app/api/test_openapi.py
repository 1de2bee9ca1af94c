"""Schemathesis against a first start with no network, which also keeps the addresses it invents from being tried."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.app.support.media import write_video
from tests.app.support.namespaces import no_network
from tests.app.support.server import START_PATIENCE_S, Server, eventually

SCHEMATHESIS = shutil.which("schemathesis", path=Path(sys.executable).parent)
SETTINGS = """
# A schema cannot say which files and models exist.
checks.positive_data_acceptance.enabled = false
# A precondition is checked before the body, so 412 is a refusal too.
checks.negative_data_rejection.expected-statuses = [400, 401, 403, 404, 405, 409, 412, 415, 422, 429, "5xx"]

# Their times may also be given as Unix seconds.
[[operations]]
include-path-regex = "events(.csv)?$|history$|report(.html)?$"
checks.negative_data_rejection.enabled = false
"""


def test_every_route_keeps_to_its_schema(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    with no_network() as prefix, Server(tmp_path, prefix=prefix) as server:
        write_video(server.media_dir / "gate.mp4", 2)  # the schema's example
        eventually(lambda: "a worker process is ready" in server.log, START_PATIENCE_S)
        command = [*prefix, SCHEMATHESIS, "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {server.token}"]
        command += ["--max-examples", "10", "--seed", "1", "--suppress-health-check", "all", "--no-shrink"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert "Traceback" not in server.log, server.log
