"""A stream's visits, track numbers and view, through the deaths of its worker, its service and its camera."""

from tests.app.support.cameras import HttpCamera
from tests.app.support.server import Server, eventually
from tests.app.support.yard import EVERYWHERE, events_of, newest_id, view, watch_for

ALL = {"name": "all", "polygon": EVERYWHERE, "loiter_s": 0.5}


def raised(server, after=0):
    """Outages apart, which depend on how soon a process starts."""
    events = events_of(server, stream="mast", after=after)
    return [(each["type"], each.get("reason")) for each in events if not each["type"].startswith("camera_o")]


def track_ids(result):
    return [each["track_id"] for each in result["detections"]]


def test_whoever_stays_is_announced_once_and_a_knock_while_the_box_was_off_is_noticed(tmp_path):
    with HttpCamera() as camera, Server(tmp_path) as server:
        camera.jpeg = view()
        server.ready().add("mast", camera.url(), fps=4, zones=[ALL])
        eventually(lambda: len(raised(server)) == 2)
        before = track_ids(watch_for(server, "mast", 2))

        server.workers()[0].kill()
        server.wait_for("mast", "reconnecting")
        assert track_ids(watch_for(server, "mast", 1)) == before
        server.restart()
        assert track_ids(watch_for(server, "mast", 1)) == before
        assert raised(server) == [("zone_entered", None), ("loitering", None)]

        server.kill()
        camera.jpeg = view(empty=True, knocked=True)
        server.start()
        eventually(lambda: len(raised(server)) == 4)
        assert sorted(raised(server)[2:]) == [("camera_tampered", "moved"), ("zone_left", "restarted")]


def test_a_visit_ends_once_when_its_camera_stays_offline(server):
    after = newest_id(server)
    with HttpCamera() as camera:
        server.add("mast", camera.url(), fps=4, zones=[ALL])
        eventually(lambda: len(raised(server, after)) == 2)
    eventually(lambda: len(raised(server, after)) == 3)
    server.clear()
    assert raised(server, after)[2:] == [("zone_left", "offline")]
