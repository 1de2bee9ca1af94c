"""Real cameras, good and bad."""

import random
import time

from tests.app.support.cameras import LOOPBACK, Cable, HttpCamera, RtspCamera, RtspServer, free_port
from tests.app.support.media import HEIGHT, WIDTH, encoded, finds_the_person, scene, write_video
from tests.app.support.server import eventually, receive

TARGET_S = 10


def error_of(server, name):
    return eventually(lambda: server.stream(name)["error"])


def fresh_result(server, name, check=finds_the_person):
    """A result of a frame that arrives after now."""
    after = server.result(name)["frame"] + 5
    return server.result(name, lambda result: result["frame"] > after and check(result))


def test_h264_h265_and_mjpeg(server, rtsp):
    with (
        RtspCamera(rtsp, "h264") as h264,
        RtspCamera(rtsp, "h265", codec="libx265") as h265,
        RtspCamera(rtsp, "mjpeg", codec="mjpeg") as mjpeg,
        HttpCamera() as web,
    ):
        sources = {"h264": h264.url, "h265": h265.url, "mjpeg": mjpeg.url, "web": web.url()}
        for name, source in sources.items():
            server.add(name, source, fps=2)
        for name in sources:
            assert server.result(name, finds_the_person)["width"] == WIDTH
    assert "with TCP" in rtsp.log


def test_udp_is_used_when_tcp_is_refused_and_digest_logins_work(server, tmp_path):
    with RtspServer(tmp_path, transport="udp", logins={"admin": "p@ss#1"}, auth="digest") as rtsp:
        with RtspCamera(rtsp, "private"):
            server.add("gate", rtsp.url("private", "admin:p@ss#1"), fps=2)
            server.result("gate", finds_the_person)
        assert "is reading from path 'private', with UDP" in rtsp.log


def test_joining_mid_gop_shows_nothing_until_a_whole_picture(server, rtsp):
    with RtspCamera(rtsp, "h264", gop=25) as h264, RtspCamera(rtsp, "h265", codec="libx265", gop=25) as h265:
        time.sleep(0.3)
        server.add("h264", h264.url, fps=2)
        server.add("h265", h265.url, fps=2)
        with server.socket("/v1/streams/h264/ws") as first, server.socket("/v1/streams/h265/ws") as second:
            assert finds_the_person(receive(first, "detections"))
            assert finds_the_person(receive(second, "detections"))


def test_damage_new_sizes_new_formats_and_clock_jumps_do_not_break_the_connection(server, camera):
    rng = random.Random(0)

    def scramble(data):
        return data[:6] + bytes(rng.randrange(4, 256) if rng.random() < 0.05 else byte for byte in data[6:])

    server.add("gate", camera.url, fps=5)
    server.result("gate")
    camera.damage = scramble
    time.sleep(1)
    camera.damage = None
    fresh_result(server, "gate")
    camera.size = (WIDTH * 3 // 2, HEIGHT * 3 // 2)
    fresh_result(server, "gate", lambda result: result["width"] > WIDTH and finds_the_person(result))
    camera.size, camera.pix_fmt = (WIDTH, HEIGHT), "yuv422p10le"
    fresh_result(server, "gate", lambda result: result["width"] == WIDTH and finds_the_person(result))
    # RTP counts 90,000 a second in 32 bits, so the second jump lands an hour back.
    for jump_s in 3600, 2**32 / 90_000 - 3600:
        camera.clock_offset_s += jump_s
        fresh_result(server, "gate")
    assert 'mspw_stream_reconnects_total{stream="gate"} 0.0' in server.http.get("/metrics").text


def test_silent_cameras_are_noticed_read_as_unknown_come_back_and_delay_no_other(server, rtsp, camera):
    with (
        HttpCamera() as web,
        Cable(rtsp.port) as rtsp_cable,
        Cable(web.port) as web_cable,
        Cable(rtsp.port, silent=True) as dead_cable,
    ):
        flaky = {"rtsp": rtsp_cable.url("gate"), "web": web_cable.url("video", "http")}
        for name, source in flaky.items():
            server.add(name, source, fps=2)
        for name in flaky:
            server.wait_for(name, "live")
        rtsp_cable.silent = web_cable.silent = True
        deadline = time.monotonic() + TARGET_S
        for number in range(15):
            server.add(f"hanging{number}", dead_cable.url("gate", "rtsp" if number % 2 else "http"))

        server.add("good", camera.url, fps=2)
        server.result("good", finds_the_person, within_s=TARGET_S)
        assert server.http.delete("/v1/streams/hanging0").elapsed.total_seconds() < 2  # a read blocks for 4 s

        for name in *flaky, "hanging13", "hanging14":
            stream = server.wait_for(name, "reconnecting", deadline - time.monotonic())
            assert "sends no video" in stream["error"]
            assert (stream["people"], stream["measured_fps"]) == (None, 0)
            assert server.http.get(f"/v1/streams/{name}/detections").status_code == 409
        assert server.stream("good")["state"] == "live"

        time.sleep(0.5)  # the worst moment: a new attempt has just begun to hang
        rtsp_cable.silent = web_cable.silent = False
        deadline = time.monotonic() + TARGET_S
        for name in flaky:
            server.result(name, within_s=deadline - time.monotonic())


def test_a_last_result_expires_before_the_camera_times_out(server, rtsp, camera):
    with Cable(rtsp.port) as cable:
        server.add("gate", cable.url("gate"))
        server.result("gate")
        cable.silent = True
        eventually(lambda: server.stream("gate")["people"] is None, within_s=TARGET_S)
        assert server.http.get("/v1/streams/gate/detections").json()["detail"].startswith("unknown")


def test_errors_name_their_cause(server, rtsp):
    odd = write_video(server.media_dir / "odd.avi", 2, codec="mpeg4")
    odd.write_bytes(odd.read_bytes().replace(b"FMP4", b"ZZZ9"))
    pages = {"/": b"<html>Camera settings</html>" * 100, "/odd.avi": odd.read_bytes(), "/still": encoded(scene())}
    with RtspCamera(rtsp, "private"), HttpCamera(login="admin:right") as locked, HttpCamera(pages=pages) as web:
        causes = {
            rtsp.url("private", "admin:wrong"): "wrong password",
            rtsp.url("private"): "wrong password",
            locked.url(login="admin:wrong"): "wrong password",
            rtsp.url("nothing"): "no such path",
            web.url("/nothing"): "no such path",
            f"rtsp://{LOOPBACK}:{free_port()}/gate": "unreachable",
            f"http://{LOOPBACK}:{free_port()}/video": "unreachable",
            "odd.avi": "unknown codec",
            web.url("/odd.avi"): "unknown codec",
            web.url("/"): "does not answer with a video stream",
            web.url("/still"): "still pictures are not played",
            "/dev/video987": "no such local camera",
        }
        for number, source in enumerate(causes):
            server.add(f"s{number}", source)
        errors = {source: error_of(server, f"s{number}") for number, source in enumerate(causes)}
    assert {source: error for source, error in errors.items() if causes[source] not in error} == {}


def test_a_camera_whose_frames_stop_decoding_is_not_live(server):
    with HttpCamera() as web:
        server.add("gate", web.url(), fps=2)
        server.result("gate")
        good, web.jpeg = web.jpeg, b"\xff\xd8" + bytes(500)
        assert "no picture can be decoded" in server.wait_for("gate", "reconnecting")["error"]
        web.jpeg = good
        server.result("gate", finds_the_person)


def test_memory_threads_and_descriptors_stay_flat_over_1000_reconnects(server, rtsp):
    (worker,) = server.workers()

    def reconnects():
        lines = server.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[1]) for line in lines if line.startswith("mspw_stream_reconnects_total"))

    def memory_after(count):
        eventually(lambda: reconnects() >= count, within_s=180, context=reconnects)
        return worker.memory_info().rss + server.process.memory_info().rss

    server.add("first", "person.mp4", loop=True)
    server.result("first")
    server.http.get("/v1/streams/first/snapshot.jpg").raise_for_status()  # starts the thread that also takes stills
    threads, descriptors = worker.num_threads(), worker.num_fds()
    with (
        RtspCamera(rtsp, "tiny", size=(32, 32), fps=25, gop=1),
        HttpCamera(size=(32, 32), fps=25) as web,
        Cable(rtsp.port, cut_after_bytes=5000) as rtsp_cable,
        Cable(web.port, cut_after_bytes=4000) as web_cable,
    ):
        for number in range(30):
            server.add(f"s{number}", rtsp_cable.url("tiny") if number % 3 else web_cable.url("video", "http"))
        settled = memory_after(500)
        growth_mib = (memory_after(reconnects() + 1000) - settled) / 2**20
        assert sum(stream["frames_processed"] for stream in server.streams()) > 750
        server.clear()
        eventually(lambda: worker.num_threads() <= threads and worker.num_fds() <= descriptors)
    print("growth in MiB:", growth_mib)
    assert server.workers() == [worker]
    assert growth_mib < 25  # one leaked decoder a reconnect would be a thousand
