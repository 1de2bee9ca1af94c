import json
import re
import subprocess
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.app.support.programs import ROOT, program


def pins(name):
    lines = (ROOT / name).read_text().splitlines()
    return dict(re.match(r"(\S+)==(\S+)", line).groups() for line in lines if not line.startswith("#"))


def test_compose_keeps_the_data_restarts_and_exposes_only_tls_to_the_network():
    command = [program("docker-compose"), "--profile", "tls", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]
    assert {service["restart"] for service in services.values()} == {"unless-stopped"}
    assert {"type": "volume", "source": "data", "target": "/data"}.items() <= services["mspw"]["volumes"][0].items()
    assert [port["host_ip"] for port in services["mspw"]["ports"]] == ["127.0.0.1"]
    assert [port["target"] for port in services["tls"]["ports"]] == [443]


def test_the_pins_cover_pyproject_and_agree():
    """If not, run `make pin`."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = {
        "requirements.txt": project["project"]["dependencies"],
        "requirements-dev.txt": project["dependency-groups"]["dev"],
    }
    for name, requirements in wanted.items():
        for requirement in map(Requirement, requirements):
            assert pins(name)[canonicalize_name(requirement.name)] in requirement.specifier
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()
