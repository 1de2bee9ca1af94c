"""A classifier whose objects are given, so that searches and the filter are tested apart from any model."""

from dataclasses import dataclass, field

import numpy as np

from detector.boxes import to_boxes
from detector.frame import Frame
from detector.seam import Profile, Resolution, Responses
from detector.search.schedule import Schedule

PROFILE = Profile(
    label="blob",
    aspect=0.41,
    stride=1 / 24,
    scale_step=1.07,
    inset=(0.2, 0.5),
    threshold=0.0,
    first_level=1,
    level_step=3,
    support=(0.06, 0.08, 0.1),
    schedule=Schedule(exponent=1.0, exponent_rate=0.3),
    budget_share=0.03,
    bandwidth=(0.04, 0.05, 0.06),
    max_iou=0.4,
    max_cover=0.7,
)
RATIONED = PROFILE.model_copy(update={"urgent": 0.0, "still_cost": 0.9})
BASIN = np.array([0.12, 0.16, 0.2])


@dataclass
class Blobs:
    """`objects` are rows of x, y and size. The response is a Gaussian bump on each."""

    objects: list
    profile: Profile = PROFILE
    scored: list = field(default_factory=list)

    def prepare(self, frame, min_size):
        return self

    def respond(self, windows):
        self.scored.append(windows)
        response = np.zeros(len(windows), np.float32)
        for x, y, size in self.objects:
            error = (windows - [x, y, np.log(size)]) / [size, size, 1] / BASIN
            response = np.maximum(response, np.exp(-(error**2).sum(axis=1) / 2), dtype=np.float32)
        return Responses(response, 10 * (response - 0.7))

    def resolve(self, windows, scores, effort):
        return Resolution.of_windows(windows, self.profile.aspect, scores)

    def frame(self, width=320, height=240):
        """Each object as a striped figure on a flat background."""
        rgb = np.full((height, width, 3), 90, np.uint8)
        for x, y, size in self.objects:
            top, left = round(y - size / 2), round(x - 0.2 * size)
            rows, columns = np.ogrid[-top : height - top, -left : width - left]
            inside = (rows >= 0) & (rows < size) & (columns >= 0) & (columns < 0.4 * size)
            rgb[inside] = (170 + 70 * np.sin(rows / 5 + size) * np.cos(columns / 6))[inside, None]
        return Frame(rgb)


@dataclass
class JudgedBlobs(Blobs):
    """Its `resolve` judges for itself, and gives every object near a window the same `score`.

    `decoys` respond as objects do, and are then found empty. `looks` holds the windows of each call.
    """

    profile: Profile = RATIONED
    score: float = 0.95
    decoys: list = field(default_factory=list)
    looks: list = field(default_factory=list)

    def respond(self, windows):
        return Blobs(self.objects + self.decoys).respond(windows)

    def resolve(self, windows, scores, effort):
        self.looks.append(windows)
        objects = np.array(self.objects, float).reshape(-1, 3)
        near = np.abs(objects[:, None, :2] - windows[:, :2]).max(axis=2) < 0.5 * objects[:, 2:]
        seen = objects[near.any(axis=1)]
        seen[:, 2] = np.log(seen[:, 2])
        boxes = to_boxes(seen, np.full(len(seen), np.log(self.profile.aspect)))
        return Resolution(boxes, np.full(len(seen), self.score), np.ones(len(windows), bool))


def centres(detections):
    return (detections.boxes_xyxy[:, :2] + detections.boxes_xyxy[:, 2:]) / 2
