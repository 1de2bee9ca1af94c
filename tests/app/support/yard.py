"""A video of someone crossing a yard, and the zone and line that they pass."""

from datetime import datetime

import numpy as np

from tests.app.support.media import PERSON_X, WIDTH, encoded, scene, write_video

CRANE = {"name": "crane", "polygon": [[0.3, 0.5], [0.55, 0.5], [0.55, 1], [0.3, 1]]}
GATE = {"name": "gate", "points": [[0.65, 1], [0.65, 0]]}  # left to right is in
EVERYWHERE = [[0, 0], [1, 0], [1, 1], [0, 1]]


def write_walk(path):
    person, empty = scene(), scene(empty=True)
    rows, columns = np.nonzero(np.abs(person.astype(int) - empty).max(axis=2) > 6)
    frames = []
    for x in np.linspace(0.1, 0.9, 50):
        frames.append(np.hstack([empty, empty[:, ::-1]]))
        frames[-1][rows, columns + round(2 * WIDTH * x) - PERSON_X] = person[rows, columns]
    return write_video(path, frames)


def play_walk(server, name, **fields):
    """Returns its events: into the zone, out of it, and in over the line."""
    if not (server.media_dir / "walk.mp4").exists():
        write_walk(server.media_dir / "walk.mp4")
    before = newest_id(server)
    server.add(name, "walk.mp4", **{"realtime": False, "zones": [CRANE], "lines": [GATE], **fields})
    server.wait_for(name, "ended")
    return events_of(server, stream=name, after=before)


def events_of(server, **query):
    reply = server.http.get("/v1/events", params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()["events"]


def incidents_of(server, **query):
    return server.http.get("/v1/incidents", params=query).raise_for_status().json()["incidents"]


def newest_id(server):
    return next((event["id"] for event in events_of(server, order="desc", limit=1)), 0)


def view(*, empty=False, knocked=False):
    """A JPEG of the scene, with enough fine detail around the person for the tamper check."""
    detail = np.kron(np.random.default_rng(int(knocked)).integers(-25, 25, (20, 24, 1)), np.ones((8, 8, 3)))
    if not empty:
        detail[16:144, 40:88] = 0
    return encoded((scene(empty=empty) + detail).clip(0, 255).astype(np.uint8))


def covered_view():
    return encoded(np.full_like(scene(), 90))


def watch_for(server, name, seconds):
    """Wait until the stream's results span that much more time. Returns the last."""

    def time_of(result):
        return datetime.fromisoformat(result["time"])

    start = time_of(server.result(name))
    return server.result(name, lambda result: (time_of(result) - start).total_seconds() >= seconds)
