"""Photos held as the video of a new camera, with sensor noise: `python -m benchmarks.held`.

Nothing in them moves, so they show what the filter makes of motionless workers, and of clutter.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from app.domain.checkpoint import Checkpoint
from app.domain.events import EventType
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.worker.analysis import AnalysedPicture, Analysis
from benchmarks.harness import SHARED, Run, cell, labels_of, print_table
from detector.catalog import load_model
from detector.frame import Frame
from tracking.pipeline import warm_up

FPS = 10
NOISE = np.random.default_rng(0).normal(128, 3, (4400, 4400)).round().astype(np.uint8)
SPEC = StreamSpec(name="held", source="held", zones=[{"name": "all", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}])


def held(photo: Path, seconds: int) -> Iterator[AnalysedPicture]:
    """As a stream's worker sees it, with one zone over the whole picture."""
    settings, started, rng = SiteSettings(), datetime.now(UTC), np.random.default_rng(0)
    analysis = Analysis(SPEC, lambda: settings, Checkpoint())
    analysis.configure(SPEC, started)
    analysis.use_models([load_model("person")])
    planes = Frame(cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB)).planes
    for index in range(seconds * FPS):
        top, left = rng.integers(0, 200, 2)
        noise = NOISE[top:, left:][: planes.y.shape[0], : planes.y.shape[1]]
        noisy = planes._replace(y=cv2.addWeighted(planes.y, 1, noise, 1, -128))
        picture = Picture(lambda noisy=noisy: noisy, index, index / FPS)
        yield analysis.analyse(picture, started + timedelta(seconds=index / FPS))


def photos_of(name: str, *, only_empty: bool = False) -> list[Path]:
    labels = labels_of(name)
    person = next(each["id"] for each in labels["categories"] if each["name"] == "person")
    peopled = {each["image_id"] for each in labels["annotations"] if each["category_id"] == person}
    chosen = (image for image in labels["images"] if not (only_empty and image["id"] in peopled))
    return [SHARED / "data" / name / image["file_name"] for image in chosen]


def after_five_seconds(photo: Path) -> dict:
    """The last frame's detections, however weak, and the mean CPU of a frame."""
    times = []
    for last in held(photo, 5):
        times.append(last.result.cpu_ms)
    found = last.findings.detections
    rows = zip(found.boxes_xyxy.tolist(), found.scores.tolist(), strict=True)
    detections = [{"label": "person", "box": box, "score": score} for box, score in rows]
    return {"source": str(photo), "detections": detections, "cpu_ms": np.mean(times)}


def raises_its_zone(photo: Path) -> bool:
    events = (event for each in held(photo, 15) if each.raised for event in each.raised.events)
    return any(event.type is EventType.ZONE_ENTERED for event in events)


def main() -> None:
    cv2.setNumThreads(1)
    warm_up([load_model("person")])
    run = Run("site-cameras", [after_five_seconds(photo) for photo in photos_of("site-cameras")])
    empty = photos_of("site-test", only_empty=True)
    raised = [photo.name for photo in empty if raises_its_zone(photo)]
    rows = [
        ["`site-cameras` after 5 s", cell(run)],
        ["Its precision and recall at a score of 0.5", f"{run.scores['precision']:.2f}, {run.scores['recall']:.2f}"],
        ["`site-test`'s photos with nobody that raise a zone within 15 s", f"{len(raised)} of {len(empty)}"],
    ]
    print_table(["What", "Measured"], rows)
    print(*raised, sep="\n")


if __name__ == "__main__":
    main()
