import json
import re
import subprocess
import sys
import tomllib
from ipaddress import ip_address
from urllib.parse import urlsplit

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.api import deepstack
from tests.app.support.programs import ROOT, program
from tests.support.manual import examples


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


def test_the_image_turns_telemetry_off_before_it_runs_anything():
    before_running = (ROOT / "Dockerfile").read_text().partition("\nRUN ")[0].replace("\\\n", " ")
    assert re.search(r"^ENV .*\bORT_DISABLE_TELEMETRY=1\b", before_running, re.MULTILINE)


def test_training_turns_hugging_faces_telemetry_off():
    check = "import detector.training, os; print(*(os.environ[name] for name in os.environ if 'TELEMETRY' in name))"
    environment = {"PYTHONPATH": str(ROOT), "HF_HUB_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", check], env=environment).split() == [b"1", b"false"]


def test_frigates_example_reaches_another_machine_and_keeps_what_we_report():
    pages = [page.relative_to(ROOT) for page in ROOT.glob("docs/*.md")]
    (example,) = (yaml.safe_load(code) for page in pages for _, code in examples(page) if "type: deepstack" in code)
    (detector,) = example["detectors"].values()
    address = urlsplit(detector["api_url"])
    assert not ip_address(address.hostname).is_loopback
    assert address.path in [route.path for route in deepstack.router.routes] and detector["api_key"]
    assert example["objects"]["filters"]["person"] == {"min_score": 0.5, "threshold": 0.5}
