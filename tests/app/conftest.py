import pytest

from tests.app.support.cameras import RtspCamera, RtspServer
from tests.app.support.media import write_video
from tests.app.support.server import FAULTS, Server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), environment=FAULTS) as server:
        write_video(server.media_dir / "person.mp4", 20)
        yield server


@pytest.fixture
def server(shared_server):
    """A running service with no streams, and two seconds of one person in `person.mp4`."""
    logged = len(shared_server.log)
    yield shared_server.ready()
    shared_server.clear()
    assert "Traceback" not in shared_server.log[logged:], shared_server.log[logged:]


@pytest.fixture(scope="session")
def rtsp(tmp_path_factory):
    with RtspServer(tmp_path_factory.mktemp("rtsp")) as server:
        yield server


@pytest.fixture
def camera(rtsp):
    with RtspCamera(rtsp, "gate") as camera:
        yield camera
