"""`plant` on pictures that it never saw. Floors sit a little under the measured figures."""

import json

from app.cli import main
from tests.detector.classifiers.test_models import DATA, needs_data


@needs_data
def test_it_finds_the_machines_that_site_cameras_see(capsys):
    assert main(["evaluate", str(DATA / "site-cameras"), "--model", "plant", "--label", "plant"]) == 0
    assert json.loads(capsys.readouterr().out)["ap"] > 0.3
