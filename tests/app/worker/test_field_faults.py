"""Links, cameras and files that misbehave as they do on real sites."""

import itertools
import json
import select
import socket
import subprocess
import time
from types import SimpleNamespace

import av
import numpy as np
import psutil
import pytest
import trustme

from app.domain.checkpoint import Checkpoint
from app.domain.sources import parse_source
from app.domain.streams import StreamSpec
from app.media.faults import VideoError
from app.media.keep_alive import answers_keep_alive
from app.media.video import Video
from app.protocol.messages import Start
from app.worker import connection
from tests.app.media.test_video import read
from tests.app.support.cameras import LOOPBACK, Cable, HttpCamera, RtspCamera, RtspServer
from tests.app.support.media import HEIGHT, WIDTH, finds_the_person, scene, write_video
from tests.app.support.server import MSPW, Server, eventually, receive
from tests.app.support.yard import EVERYWHERE, GATE, events_of, view, watch_for, write_walk


def test_a_link_that_delivers_in_bursts_has_its_frames_searched(server, rtsp, camera):
    with Cable(rtsp.port, hold_s=2) as cable:
        server.add("gate", cable.url("gate"), fps=5)
        with server.socket("/v1/streams/gate/ws") as results:
            frames = [receive(results, "detections")["frame"] for _ in range(20)]
    assert np.median(np.diff(frames)) == 2


def test_a_long_wait_for_a_key_frame_is_explained_and_raises_no_alert(server, rtsp):
    with RtspCamera(rtsp, "sparse", gop=110) as camera:
        time.sleep(0.5)
        server.add("sparse", camera.url, fps=2)
        waiting = eventually(lambda: (stream := server.stream("sparse"))["error"] and stream)
        assert waiting["state"] == "connecting" and "key frame" in waiting["error"]
        server.wait_for("sparse", "live")
    assert events_of(server, stream="sparse") == []


def test_lost_packets_mark_h265_as_damaged_until_the_next_key_frame(tmp_path):
    with RtspServer(tmp_path, transport="udp") as rtsp, RtspCamera(rtsp, "lossy", codec="libx265", fps=25) as camera:
        others = udp_sockets()
        with Video(parse_source(camera.url)) as video:
            pictures, rtp = video.pictures(), min(udp_sockets() - others, key=lambda each: each.laddr.port)
            assert not any(picture.damaged for picture in itertools.islice(pictures, 10))
            damaged = []
            for picture in itertools.islice(pictures, 60):
                damaged.append(picture.damaged)
                if len(damaged) <= 10:
                    lose_a_packet(rtp)
    assert any(damaged) and not any(damaged[-5:])


def test_a_packet_that_is_lost_before_a_tcp_link_marks_h265_as_damaged(rtsp):
    with (
        RtspCamera(rtsp, "thinned", codec="libx265", fps=50, size=(640, 480)),
        Cable(rtsp.port) as cable,
        Video(parse_source(cable.url("thinned"))) as video,
    ):
        pictures = video.pictures()
        assert not any(picture.damaged for picture in itertools.islice(pictures, 10))
        cable.lose_every = 7
        assert any(picture.damaged for picture in itertools.islice(pictures, 30))
        cable.lose_every = 0
        assert not any([picture.damaged for picture in itertools.islice(pictures, 40)][-5:])


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_a_quiet_camera_is_kept_while_it_answers_but_not_for_ever(tmp_path, monkeypatch, transport):
    def answers(source):
        asked.append(answers_keep_alive(source))
        camera.quiet = len(asked) != 2
        return asked[-1]

    asked = []
    monkeypatch.setattr("app.media.video.answers_keep_alive", answers)
    with RtspServer(tmp_path, transport=transport) as rtsp, RtspCamera(rtsp, "axis", fps=25, gop=10) as camera:
        source = parse_source(camera.url)
        for module in "sources", "video":
            monkeypatch.setattr(f"app.media.{module}.TIMEOUT_S", 1.0)
        with Video(source) as video:
            pictures = video.pictures()
            next(pictures)
            camera.quiet = True
            after = [next(pictures) for _ in range(20)]
            assert asked == [True, True] and not any(picture.damaged for picture in after)
            assert np.diff([picture.time_s for picture in after]).max() > 1.9
            monkeypatch.setattr("app.media.video.LONGEST_QUIET_S", 0.5)
            camera.quiet = True
            with pytest.raises(VideoError, match="sends no video"):
                list(pictures)
    assert not answers_keep_alive(source)


def test_a_camera_that_signed_its_own_certificate_plays_whatever_ffmpegs_default(tmp_path, monkeypatch):
    def open_as_ffmpeg_9(url, mode, options, **rest):
        return real_open(url, mode, options={"tls_verify": "1"} | options, **rest)

    trustme.CA().issue_cert("camera").private_key_and_cert_chain_pem.write_to_path(tmp_path / "camera.pem")
    with RtspServer(tmp_path, certificate=tmp_path / "camera.pem") as rtsp, RtspCamera(rtsp, "gate"):
        source, real_open = parse_source(f"rtsps://{LOOPBACK}:{rtsp.tls_port}/gate"), av.open
        with pytest.raises(av.FFmpegError):
            open_as_ffmpeg_9(source.typed(), "r", {"rtsp_transport": "tcp"})
        monkeypatch.setattr(av, "open", open_as_ffmpeg_9)
        with Video(source) as video:
            assert next(video.pictures()).frame.width == WIDTH
        assert answers_keep_alive(source)


def test_saving_its_shapes_accepts_the_view_of_a_camera_that_has_moved(server):
    zones = [{"name": "yard", "polygon": EVERYWHERE}]
    with HttpCamera() as web:
        web.jpeg = view(empty=True)
        server.add("knocked", web.url(), fps=4, zones=zones)
        watch_for(server, "knocked", 2.5)
        web.jpeg = view(empty=True, knocked=True)
        eventually(lambda: events_of(server, stream="knocked", type="camera_tampered"))
        server.http.patch("/v1/streams/knocked", json={"fps": 5}).raise_for_status()
        assert watch_for(server, "knocked", 0.5)["impaired"] == "moved"
        server.http.patch("/v1/streams/knocked", json={"zones": zones}).raise_for_status()
        server.result("knocked", lambda result: not result.get("impaired"))
        assert eventually(lambda: events_of(server, stream="knocked", type="camera_restored"))


def udp_sockets():
    return set(psutil.Process().net_connections("udp"))


def lose_a_packet(rtp):
    """Take a datagram from the reader's socket before it does."""
    with socket.fromfd(rtp.fd, rtp.family, socket.SOCK_DGRAM) as same:
        select.select([same], [], [], 10)
        same.recv(65536)


def test_a_wrong_password_is_tried_too_seldom_to_lock_the_camera(monkeypatch):
    pauses_s = []

    def note_pause(self, _frame_loop, _error, retry_s):
        pauses_s.append(retry_s)
        if len(pauses_s) == 4:
            self.stop()

    monkeypatch.setattr(connection, "FrameLoop", lambda *_: SimpleNamespace(searched=0, follow_edits=list))
    monkeypatch.setattr(connection.Connection, "_fail", note_pause)
    with HttpCamera(login="admin:right") as web:
        spec = StreamSpec(name="gate", source=web.url(login="admin:wrong"))
        connection.Connection(Start(0, spec, parse_source(spec.source), Checkpoint()), None, None, print)
        eventually(lambda: len(pauses_s) == 4)
    assert pauses_s == [30, 3600, 3600, 3600]


def test_a_refused_login_names_the_digest_setting_and_a_save_tries_again_at_once(server):
    with HttpCamera(login="admin:other") as web:
        server.add("gate", web.url(login="admin:right"))
        assert "digest algorithm to MD5" in server.wait_for("gate", "reconnecting")["error"]
        web.login = "admin:right"
        server.http.patch("/v1/streams/gate", json={}).raise_for_status()
        server.wait_for("gate", "live", within_s=15)


def test_a_file_that_downloads_slowly_holds_up_no_other_stream(server, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (30, HEIGHT, WIDTH, 3), np.uint8)
    data = write_video(tmp_path / "slow.avi", list(noise), codec="mjpeg", pix_fmt="yuvj420p").read_bytes()
    server.add("gate", "person.mp4", loop=True)
    with HttpCamera(pages={"/slow.avi": data}) as web:
        web.pause = len(data) // 2, 3
        server.add("slow", web.url("/slow.avi"), realtime=False)
        with server.socket("/v1/streams/gate/ws") as results:
            frames = [receive(results, "detections")["frame"] for _ in range(40)]
        assert server.wait_for("slow", "ended")["frames_processed"] == 30
    assert np.diff(frames).max() < 20


def test_a_file_that_is_cut_short_by_a_kill_carries_on_and_counts_nobody_twice(tmp_path):
    with Server(tmp_path) as server:
        walk = [picture.frame.rgb for picture in read(write_walk(tmp_path / "walk.mp4"))]
        write_video(server.media_dir / "long.mp4", (walk + walk[::-1]) * 4)
        server.add("gate", "long.mp4", realtime=False, lines=[GATE])
        eventually(lambda: len(events_of(server, type="line_crossed")) >= 2)
        assert 0 < server.restart().wait_for("gate", "ended")["frames_processed"] < 350
        assert [event["direction"] for event in events_of(server, type="line_crossed")] == ["in", "out"] * 4


def test_rotation_mends_a_camera_on_its_side_live_and_on_the_command_line(server):
    path = write_video(server.media_dir / "side.mp4", [np.rot90(scene(step)) for step in range(10)])
    server.add("side", "side.mp4", loop=True)
    assert server.result("side")["width"] == HEIGHT
    for bad in {"rotation": 45}, {"aspect": "wide"}, {"aspect": "16:0"}, {"aspect": "100:1"}:
        assert server.http.patch("/v1/streams/side", json=bad).status_code == 422
    server.http.patch("/v1/streams/side", json={"rotation": 90}).raise_for_status()
    server.result("side", lambda result: result["width"] == WIDTH and finds_the_person(result))
    lines = subprocess.check_output([MSPW, "detect", path, "--rotation", "90", "--aspect", "5:12"]).splitlines()
    assert (json.loads(lines[-1])["width"], json.loads(lines[-1])["height"]) == (2 * WIDTH, HEIGHT)
