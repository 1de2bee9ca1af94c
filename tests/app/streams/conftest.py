import pytest

from tests.app.support.cameras import RtspCamera, RtspServer


@pytest.fixture(scope="session")
def rtsp(tmp_path_factory):
    with RtspServer(tmp_path_factory.mktemp("rtsp")) as server:
        yield server


@pytest.fixture
def camera(rtsp):
    with RtspCamera(rtsp, "gate") as camera:
        yield camera
