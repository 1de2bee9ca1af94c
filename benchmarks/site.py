"""Line counts on `pets-s2l1` against its labelled tracks, and what the rules cost: `python -m benchmarks.site`."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import mean

import cv2

from app.domain.checkpoint import Checkpoint
from app.domain.site import SiteSettings
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.media.video import Video
from app.worker.analysis import Analysis
from benchmarks.harness import labels_of, media_of, print_table
from detector.catalog import DEFAULT_MODEL, load_model
from tracking.pipeline import warm_up

SET = "pets-s2l1"
LINES = {
    "x = 0.3": [(0.3, 1), (0.3, 0)],
    "x = 0.45": [(0.45, 1), (0.45, 0)],
    "x = 0.55, behind the post": [(0.55, 1), (0.55, 0)],
    "x = 0.7": [(0.7, 1), (0.7, 0)],
    "x = 0.85": [(0.85, 1), (0.85, 0)],
    "y = 0.5": [(0, 0.5), (1, 0.5)],
    "y = 0.6": [(0, 0.6), (1, 0.6)],
    "diagonal": [(0.4, 0.3), (0.9, 0.8)],
}
SPEC = StreamSpec(name=SET, source=SET, lines=[{"name": name, "points": points} for name, points in LINES.items()])

Point = tuple[float, float]


def labelled_feet() -> list[list[Point]]:
    labels, tracks = labels_of(SET), defaultdict(list)
    images = {image["id"]: image for image in labels["images"]}
    for label in sorted(labels["annotations"], key=lambda label: images[label["image_id"]]["frame"]):
        (x, y, width, height), image = label["bbox"], images[label["image_id"]]
        tracks[label["track_id"]].append(((x + width / 2) / image["width"], (y + height) / image["height"]))
    return list(tracks.values())


def labelled_crossings(feet: list[list[Point]], a: Point, b: Point) -> Iterator[str]:
    """Every step through the line, with none of the product's code or hysteresis."""

    def is_right(p: Point, q: Point, r: Point) -> bool:
        return (q[0] - p[0]) * (r[1] - p[1]) > (q[1] - p[1]) * (r[0] - p[0])

    for before, after in (step for track in feet for step in pairwise(track)):
        if is_right(a, b, before) != is_right(a, b, after) and is_right(before, after, a) != is_right(before, after, b):
            yield "in" if is_right(a, b, after) else "out"


def play() -> tuple[Counter[tuple[str, str]], list[float], list[float]]:
    """As a stream's worker does. Returns the counts, and the rules' CPU on frames without and with an event."""
    classifier = load_model(DEFAULT_MODEL)
    warm_up([classifier])
    settings, started = SiteSettings(), datetime.now(UTC)
    analysis = Analysis(SPEC, lambda: settings, Checkpoint())
    analysis.configure(SPEC, started)
    analysis.use_models([classifier])
    counts, quiet_ms, event_ms = Counter(), [], []
    with Video(VideoFile(str(media_of(SET)))) as video:
        for picture in video.pictures():
            mark_s = time.thread_time()
            *_, result, raised = analysis.analyse(picture, started + timedelta(seconds=picture.time_s))
            (event_ms if raised else quiet_ms).append(1000 * (time.thread_time() - mark_s) - result.cpu_ms)
            counts.update((each.line or each.type, each.direction) for each in (raised.events if raised else []))
    return counts, quiet_ms, event_ms


def main() -> None:
    cv2.setNumThreads(1)
    (counts, quiet_ms, event_ms), feet, rows = play(), labelled_feet(), []
    for name, points in LINES.items():
        truth = Counter(labelled_crossings(feet, *points))
        error = (counts[name, "in"] + counts[name, "out"]) / truth.total() - 1
        rows.append([name, *(f"{counts[name, way]} / {truth[way]}" for way in ("in", "out")), f"{error:+.0%}"])
    print_table(["Line", "In: counted / labelled", "Out", "Error of the sum"], rows)
    print(f"Tamper events: {counts['camera_tampered', None]}")
    print(f"CPU a frame: {mean(quiet_ms):.2f} ms, or {mean(event_ms):.1f} ms with an event's picture")


if __name__ == "__main__":
    main()
