"""Camera passwords stay secret, and a source reaches nothing that it should not."""

import os
from urllib.parse import quote

from tests.app.support.cameras import LOOPBACK, HttpCamera, RtspCamera, RtspServer, free_port
from tests.app.support.media import write_video
from tests.app.support.server import Server, eventually, receive

# mediamtx refuses any password with a colon, so the HTTP camera has that one.
PASSWORDS = ["hunter2@/#?%", "hunter2%41", "1234/hunter2", "hunter2 é+&"]
WEB_LOGIN = "admin:hunter2@:/#?%"


def test_awkward_passwords_work_raw_or_encoded_and_never_show(tmp_path):
    logins = {f"user{number}": password for number, password in enumerate(PASSWORDS)}
    typed = [f"{user}:{form}" for user, password in logins.items() for form in (password, quote(password, safe=""))]
    with (
        RtspServer(tmp_path, logins=logins) as rtsp,
        RtspCamera(rtsp, "private"),
        HttpCamera(login=WEB_LOGIN) as web,
        Server(tmp_path, rtsp.url("private", typed[0])) as server,
    ):
        sources = [rtsp.url("private", login) for login in typed[1:]]
        sources += [web.url(login=WEB_LOGIN), web.url("/video?pwd=hunter2", quote(WEB_LOGIN).replace("%3A", ":", 1))]
        replies = [server.add(f"s{number}", source, fps=1) for number, source in enumerate(sources)]
        replies.append(server.add("broken", f"rtsp://admin:hunter2@{LOOPBACK}:{free_port()}/"))
        server.ready()
        for stream in server.streams()[:-1]:
            server.wait_for(stream["name"], "live")
        server.wait_for("broken", "reconnecting")

        shown = server.stream("s0")
        assert shown["source"] == rtsp.url("private", "user0:***")
        for name, change in ("s0", shown | {"fps": 2}), ("s1", {"fps": 2}), ("s8", server.stream("s8") | {"fps": 2}):
            replies.append(server.http.patch(f"/v1/streams/{name}", json=change).raise_for_status().text)
            server.wait_for(name, "live")

        for bad in {"name": "a b"}, {"source": "rstp://a:hunter2@b/"}, {"source": "a:hunter2@b/"}, {"fps": -1}:
            reply = server.http.post("/v1/streams", json={"name": "new", "source": sources[0]} | bad)
            assert reply.status_code == 422
            replies.append(reply.text)
        with server.socket("/v1/streams/broken/ws") as socket:
            replies.append(receive(socket, "status"))
        replies += [server.http.get(path).text for path in ("/v1/streams", "/metrics", "/healthz")]
        arguments = [process.cmdline() for process in (server.process, *server.workers())]
        assert "hunter2" not in f"{replies} {arguments} {server.log}"


def test_a_stored_password_is_not_sent_to_another_host(server):
    server.add("gate", f"rtsp://admin:hunter2@{LOOPBACK}:{free_port()}/a")
    reply = server.http.patch("/v1/streams/gate", json={"source": f"rtsp://admin:***@{LOOPBACK}:{free_port()}/a"})
    assert reply.status_code == 422
    assert "type the password" in reply.json()["detail"]


def test_paths_and_links_do_not_lead_out_of_the_media_folder(server, tmp_path):
    outside = write_video(tmp_path / "outside.mp4", 2)
    (server.media_dir / "link.mp4").symlink_to(outside)
    (server.media_dir / "folder").symlink_to(tmp_path)
    os.mkfifo(server.media_dir / "pipe.mp4")
    relative = os.path.relpath(outside, server.media_dir)
    protocols = [f"file://{outside}", f"file:{outside}", f"concat:{outside}", f"cache:{outside}", "pipe:0"]
    for source in str(outside), relative, "link.mp4", "folder/outside.mp4", "pipe.mp4", ".", *protocols:
        assert server.http.post("/v1/streams", json={"name": "gate", "source": source}).status_code == 422, source


def test_a_file_swapped_for_a_link_later_is_not_played(server, tmp_path):
    swapped = write_video(server.media_dir / "swapped.mp4", 2)
    server.add("gate", "swapped.mp4", loop=True)
    server.wait_for("gate", "live")
    (tmp_path / "link").symlink_to(write_video(tmp_path / "outside.mp4", 2))
    (tmp_path / "link").replace(swapped)
    assert "inside the media folder" in server.wait_for("gate", "failed")["error"]


def test_playlists_and_redirects_do_not_lead_out(server, tmp_path):
    outside = write_video(tmp_path / "outside.ts", 10)
    (server.media_dir / "hop.ts").symlink_to(outside)

    def playlist(entry):
        return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{entry}\n#EXT-X-ENDLIST\n".encode()

    with HttpCamera(pages={"/clip.ts": outside.read_bytes(), "/moved": f"file://{outside}"}) as web:
        web.pages["/list.m3u8"] = playlist(web.url("/clip.ts"))
        files = {
            "local.m3u8": playlist(outside),
            "remote.m3u8": playlist(web.url("/clip.ts")),
            "concat.mp4": b"ffconcat version 1.0\nfile hop.ts\n",
        }
        for name, content in files.items():
            (server.media_dir / name).write_bytes(content)
        for number, source in enumerate([*files, web.url("/list.m3u8"), web.url("/moved")]):
            server.add(f"s{number}", source)
        eventually(lambda: all(stream["error"] for stream in server.streams()), context=server.streams)
    assert {stream["frames_processed"] for stream in server.streams()} == {0}
    assert "/clip.ts" not in web.requested


def test_a_reader_sees_no_user_part_or_query(server):
    host, reader = f"{LOOPBACK}:{free_port()}", server.http.post("/v1/tokens", json={"name": "reader"}).json()
    for number, rest in enumerate([f"hunter2@{host}/a", f"{host}/a?p=hunter2", f"{host}/a?pwd=a&hunter2"]):
        server.add(f"s{number}", f"rtsp://{rest}")
    with server.client(reader["token"]) as client:
        shown = [*client.get("/v1/streams").json()["streams"], client.get("/v1/streams/s1").json()]
    server.http.delete(f"/v1/tokens/{reader['id']}")
    assert [stream["source"] for stream in shown] == [f"rtsp://{host}/a"] * 4
