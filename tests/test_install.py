"""The product as users install it: into a clean environment, away from the checkout, that it cannot write to."""

import os
import subprocess
import sys

import pytest

from tests.app.support.media import finds_the_person, write_video
from tests.app.support.namespaces import read_only
from tests.app.support.programs import ROOT, program
from tests.app.support.server import Server


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Both installs use one path and one data folder, so that the second finds the kernels compiled."""
    return tmp_path_factory.mktemp("installed")


def wheel(folder):
    uv("build", "--out-dir", folder / "dist", ROOT)
    return next((folder / "dist").glob("*.whl"))


def git_url(_):
    program("git")
    return f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else pytest.skip("this copy is not a git checkout")


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_service_plays_a_video(package, folder):
    environment, video = folder / "environment", write_video(folder / "yard.mp4", 10)
    is_first_start = not (folder / "data").exists()
    uv("venv", "--clear", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, "--constraint", ROOT / "requirements.txt", package(folder))
    homeless = ["env", f"--chdir={os.sep}", "-u", "NUMBA_CACHE_DIR", "-u", "XDG_CACHE_HOME", f"HOME={environment}"]
    with (
        read_only(environment) as prefix,
        Server(folder, video, prefix=[*prefix, *homeless], mspw=environment / "bin" / "mspw") as server,
    ):
        server.ready().result("yard", finds_the_person)
        assert "/main.js" in server.http.get("/").text
        assert {"person", "vehicle", "covariance"} <= set(server.http.get("/v1/models").json()["models"])
        assert not is_first_start or server.log.count("compiling kernels") > 1
        assert any((server.data_dir / "cache").rglob("*.nbi"))
