"""What a phone gets from a busy camera, and how soon: `python -m benchmarks.alerts`."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile
from pathlib import Path
from statistics import median

import cv2

from app.domain.checkpoint import Checkpoint
from app.domain.events import Event
from app.domain.geometry import Outline, foot_of
from app.domain.incidents import is_alerting
from app.domain.shapes import Zone
from app.domain.site import SiteSettings
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.media.video import Video
from app.records.grouping import Grouping
from app.worker.analysis import Analysis
from benchmarks.harness import labels_of, media_of, print_table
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


@dataclass
class Replay:
    grouping: Grouping = field(default_factory=Grouping)
    events: list[Event] = field(default_factory=list)
    pictures: list[tuple[int, int]] = field(default_factory=list)  # each one's size, and how many events share it
    frames: list[tuple[int, datetime]] = field(default_factory=list)  # each one's number in the video, and its time


def looped() -> Iterator[Picture]:
    time_s = 0.0
    while True:
        with Video(VideoFile(str(media_of(SET)))) as video:
            offset_s = time_s
            for picture in video.pictures():
                picture.time_s = time_s = offset_s + picture.time_s
                yield picture


def replay() -> Replay:
    """On the video's own clock."""
    classifier = load_model(DEFAULT_MODEL)
    warm_up([classifier])
    settings, started, run = SiteSettings(), datetime.now(UTC), Replay()
    analysis = Analysis(SPEC, lambda: settings, Checkpoint())
    analysis.configure(SPEC, started)
    analysis.use_models([classifier])
    for picture in takewhile(lambda each: each.time_s < SPAN_S, looped()):
        run.frames.append((picture.index, now := started + timedelta(seconds=picture.time_s)))
        if raised := analysis.analyse(picture, now).raised:
            run.pictures.append((len(raised.jpeg), len(raised.events)))
            for details in raised.events:
                run.events.append(event := Event(**dict(details), id=0, time=now, stream=SET))
                (run.grouping.alert if is_alerting(event, SPEC) else run.grouping.note)(event, now)
        run.grouping.tick(now, lambda _: False, lambda _: False)
    return run


def labelled_visits(zone: Zone, run: Replay) -> list[tuple[datetime, datetime]]:
    """The start and end of each stay of a second or more, by the video's own labels."""
    labels, inside = labels_of(SET), defaultdict(set)
    images = {image["id"]: image for image in labels["images"]}
    for label in labels["annotations"]:
        (x, y, width, height), image = label["bbox"], images[label["image_id"]]
        size = image["width"], image["height"]
        if Outline(zone.polygon, size).depth(foot_of((x, y, x + width, y + height), size)) >= 0:
            inside[label["track_id"]].add(image["frame"])
    stays = [
        [time for _, time in stay]
        for frames in inside.values()
        for is_inside, stay in groupby(run.frames, lambda frame, frames=frames: frame[0] in frames)
        if is_inside
    ]
    return [(stay[0], stay[-1]) for stay in stays if stay[-1] - stay[0] >= timedelta(seconds=1)]


def print_messages() -> None:
    run, rows = replay(), []
    for zone in SPEC.zones:
        incidents = [each for each in run.grouping.changes.incidents.values() if each.zone == zone.name]
        messages = [each for each in run.grouping.changes.messages if each.event.zone == zone.name]
        told = [each for each in incidents if any(message.incident == each.id for message in messages)]
        visits = labelled_visits(zone, run)
        covered = sum(
            any(each.started <= end and start <= (each.ended or end) for each in told) for start, end in visits
        )
        events = sum(event.zone == zone.name for event in run.events)
        rows.append(
            [zone.name, events, len(incidents), len(messages), "" if zone.has_limit else f"{covered} / {len(visits)}"]
        )
    print_table(["Zone", "Events", "Incidents", "Messages", "Labelled visits within an incident that was told"], rows)
    stored, unshared = sum(size for size, _ in run.pictures), sum(size * count for size, count in run.pictures)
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
