"""Recall by height in 1080p video, and the wait for motionless people: `python -m benchmarks.heights`.

The scenes are `pets-s2l1`, resized and pasted into `clips/empty-1080p.mp4`.
"""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from app.domain.sources import VideoFile
from app.media.video import Video
from benchmarks.harness import media_of, print_table
from benchmarks.tracks import labelled_tracks, upright_iou
from detector.arrays import Bytes, Doubles
from detector.catalog import load_model
from detector.frame import Frame
from detector.options import SearchOptions
from tracking.pipeline import Footage, Pipeline

FPS, FRAMES, CORNER = 7, 210, (400, 200)
ZOOMS = (0.25, 0.33, 0.45, 0.6, 0.85, 1.3)
EDGES = (20, 24, 32, 40, 48, 64, 96, 200)


def pictures(name: str) -> Iterator[Bytes]:
    with Video(VideoFile(str(media_of(name)))) as video:
        yield from (picture.frame.rgb for picture in video.pictures())


def staged(site: Bytes, rgb: Bytes, boxes: Doubles, zoom: float) -> tuple[Frame, Doubles]:
    small, scene = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), site.copy()
    scene[CORNER[1] :, CORNER[0] :][: small.shape[0], : small.shape[1]] = small
    return Frame(scene), boxes * zoom + CORNER * 2


def is_reported(pipeline: Pipeline, frame: Frame, index: int, truth: Doubles) -> np.ndarray:
    found = pipeline.update(frame, index / FPS).detections.above(0.5)
    return upright_iou(truth, found.boxes_xyxy).max(axis=1, initial=0) >= 0.5


def by_height(heights: list[float], hits: list[bool]) -> list[str]:
    bins = np.digitize(heights, EDGES)
    return [f"{np.mean(np.array(hits)[bins == k]):.2f} of {(bins == k).sum()}" for k in range(1, len(EDGES))]


def walking(site: Bytes, clip: list[tuple[Bytes, Doubles]]) -> list[str]:
    heights, hits = [], []
    for zoom in ZOOMS:
        pipeline = Pipeline([load_model("person")], SearchOptions(), Footage.VIDEO)
        for index, (rgb, boxes) in enumerate(clip):
            frame, truth = staged(site, rgb, boxes, zoom)
            hits += is_reported(pipeline, frame, index, truth).tolist()
            heights += (truth[:, 3] - truth[:, 1]).tolist()
    return by_height(heights, hits)


def motionless(site: Bytes, clip: list[tuple[Bytes, Doubles]]) -> list[str]:
    """Frozen frames, each shown for 3 s to a new stream. Only people whom no one else touches are counted."""
    heights, hits = [], []
    for zoom, (rgb, boxes) in itertools.product(ZOOMS, clip[::15]):
        pipeline = Pipeline([load_model("person")], SearchOptions(), Footage.VIDEO)
        frame, truth = staged(site, rgb, boxes, zoom)
        truth = truth[(upright_iou(truth, truth) > 0).sum(axis=1) == 1]
        hits += [is_reported(pipeline, frame, index, truth) for index in range(3 * FPS)][-1].tolist()
        heights += (truth[:, 3] - truth[:, 1]).tolist()
    return by_height(heights, hits)


def main() -> None:
    cv2.setNumThreads(1)
    site = next(pictures("clips/empty-1080p.mp4"))
    boxes = (np.array(list(people.values())) for people in labelled_tracks("pets-s2l1"))
    clip = list(itertools.islice(zip(pictures("pets-s2l1"), boxes, strict=True), FRAMES))
    rows = [
        ["Walking", *walking(site, clip)],
        ["Motionless, after 3 s", *motionless(site, clip)],
    ]
    print_table(["Height in px", *(f"{low} to {high}" for low, high in itertools.pairwise(EDGES))], rows)


if __name__ == "__main__":
    main()
