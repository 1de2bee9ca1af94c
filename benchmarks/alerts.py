"""What a phone gets from a busy camera, and how soon: `python -m benchmarks.alerts`."""

import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import cv2

from app.domain.checkpoint import Checkpoint
from app.domain.events import Event
from app.domain.incidents import is_alerting
from app.domain.site import SiteSettings
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.media.video import Video
from app.records.grouping import Grouping
from app.worker.analysis import Analysis
from benchmarks.harness import media_of, print_table
from detector.catalog import DEFAULT_MODEL, load_model
from tests.app.support.inboxes import Ntfy
from tests.app.support.server import Server, eventually
from tests.app.support.yard import incidents_of
from tracking.pipeline import warm_up

SET = "pets-s2l1"
SPAN_S = 600
TRIALS = 20
MIDDLE = [(0.3, 0.3), (0.8, 0.3), (0.8, 0.7), (0.3, 0.7)]
ZONES = [
    {"name": "The whole picture", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]},
    {"name": "Its middle", "polygon": MIDDLE},
    {"name": "Its lower left", "polygon": [(0, 0.6), (0.4, 0.6), (0.4, 1), (0, 1)]},
    {"name": "The middle, with `loiter_s` 10 and `max_people` 3", "polygon": MIDDLE, "loiter_s": 10, "max_people": 3},
]
SPEC = StreamSpec(name=SET, source=SET, zones=ZONES).with_shape_ids()


def replay() -> tuple[list[Event], Grouping, list[tuple[int, int]]]:
    """The video in a loop, on its own clock. Also returns each picture's size, and how many events share it."""
    classifier = load_model(DEFAULT_MODEL)
    warm_up([classifier])
    settings, started, grouping = SiteSettings(), datetime.now(UTC), Grouping()
    analysis = Analysis(SPEC, lambda: settings, Checkpoint())
    analysis.configure(SPEC, started)
    analysis.use_models([classifier])
    events, pictures, time_s = [], [], 0.0
    while time_s < SPAN_S:
        with Video(VideoFile(str(media_of(SET)))) as video:
            offset_s = time_s
            for picture in video.pictures():
                picture.time_s = time_s = offset_s + picture.time_s
                if time_s >= SPAN_S:
                    break
                now = started + timedelta(seconds=time_s)
                if raised := analysis.analyse(picture, now).raised:
                    new = [Event(**dict(each), id=0, time=now, stream=SET) for each in raised.events]
                    events += new
                    pictures.append((len(raised.jpeg), len(new)))
                    for event in (each for each in new if is_alerting(each, SPEC)):
                        grouping.alert(event, now)
                grouping.tick(now, lambda _: False, lambda _: False)
    return events, grouping, pictures


def print_messages() -> None:
    events, grouping, pictures = replay()
    changes, raised = grouping.changes, Counter(event.zone for event in events)
    opened = {message.incident for message in changes.messages if message.cause == "opened"}
    rows = []
    for zone in (each.name for each in SPEC.zones):
        incidents = [each for each in changes.incidents.values() if each.zone == zone]
        alerting = sum(is_alerting(event, SPEC) for event in events if event.zone == zone)
        untold = alerting - sum(each.events for each in incidents if each.id in opened)
        messages = sum(message.event.zone == zone for message in changes.messages)
        rows.append([zone, raised[zone], len(incidents), messages, untold])
    print_table(["Zone", "Events", "Incidents", "Messages", "Alerting events with no message"], rows)
    stored, unshared = sum(size for size, _ in pictures), sum(size * count for size, count in pictures)
    print(f"Snapshots of all four zones: {stored / 1e6:.0f} MB, or {unshared / 1e6:.0f} MB with one for each event")


def print_delays() -> None:
    """From the arrival of the frame that opens an incident, until a real ntfy lists its message with the picture."""
    with tempfile.TemporaryDirectory() as name, Ntfy(Path(name)) as ntfy, Server(Path(name), media_of(SET)) as server:
        server.http.post("/v1/destinations", json={"name": "phone", "url": ntfy.url("site")}).raise_for_status()
        (stream,) = server.ready().streams()
        delays_s = []
        for trial in range(TRIALS):
            zone = ZONES[0] | {"name": f"trial {trial}"}
            server.http.patch(f"/v1/streams/{stream['name']}", json={"zones": [zone]}).raise_for_status()
            (message,) = eventually(lambda trial=trial: ntfy.messages("site")[trial:])
            arrived_s = time.time()
            assert message["attachment"]["type"] == "image/jpeg"
            delays_s.append(arrived_s - datetime.fromisoformat(incidents_of(server)[0]["started"]).timestamp())
    print(f"From frame to message: a median of {median(delays_s):.2f} s, and at worst {max(delays_s):.2f} s")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print_messages()
    print_delays()
