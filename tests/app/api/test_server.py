import socket

import psutil

from app.api.streams import view_of
from app.domain.checkpoint import Checkpoint
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.store.streams import StoredStream
from app.supervision.status import Stream
from tests.app.support.cameras import LOOPBACK
from tests.app.support.server import PATIENCE_S, Server
from tests.app.support.yard import CRANE


def test_silent_connections_time_out_a_repeated_error_is_logged_once_and_so_is_a_wrong_api_key(tmp_path):
    with Server(tmp_path) as server, server.socket("/v1/events/ws") as follower:
        server.process.rlimit(psutil.RLIMIT_NOFILE, (server.process.num_fds() + 20,) * 2)
        silent = [socket.create_connection((LOOPBACK, server.http.base_url.port), PATIENCE_S) for _ in range(30)]
        silent[1].sendall(b"GET /healthz HT")
        assert silent[0].recv(1) == silent[1].recv(1) == b""
        for each in silent:
            each.close()
        for _ in range(3):
            server.client().post("/v1/vision/detection", data={"api_key": "wrong"}, files={"image": b"x"})
        assert "wrong api_key in the last 5 minutes: 3" in server.problems()
        assert server.log.count("out of system resource") == server.log.count("wrong api_key") == 1
        assert follower.ping().wait(PATIENCE_S)


def test_a_read_does_not_build_the_zones_again():
    spec = StreamSpec(name="gate", source="a", zones=[CRANE])
    stream = Stream(StoredStream(spec, any_file=False), VideoFile("a"), Checkpoint())
    assert view_of(stream, is_admin=True).zones is spec.zones
