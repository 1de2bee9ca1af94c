"""Helmets and vests: `python -m benchmarks.gear`. One look a person on `site-test`, and whole tracks on a video."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from app.cli.gear import judge_gear
from app.cli.inputs import search_file
from app.cli.options import ModelOptions
from app.domain.results import DEFAULT_MIN_SCORE
from benchmarks.harness import SHARED, print_table
from detector.arrays import Doubles
from detector.boxes import overlaps
from detector.catalog import DEFAULT_MODEL, load_model
from detector.evaluation.gear import Tally, Wearer, read_wearers
from detector.frame import Frame
from detector.gear import MIN_HEIGHT, Item, Wearing, load_gear_network
from detector.options import SearchOptions
from tracking.pipeline import Footage, Pipeline

TALL = 96
Look = tuple[Wearer, dict[Item, Wearing]]


def frames() -> Iterator[tuple[Frame, list[Wearer]]]:
    tall = [each for each in read_wearers(SHARED / "data" / "site-test") if each.box[3] - each.box[1] >= TALL]
    for path, people in groupby(tall, lambda wearer: wearer.photo):
        yield Frame(cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)), list(people)


def detected_boxes(frame: Frame, people: list[Wearer]) -> Iterator[tuple[Wearer, Doubles]]:
    pipeline = Pipeline([load_model(DEFAULT_MODEL)], SearchOptions(), Footage.STILL)
    boxes = pipeline.update(frame, 0).detections.above(0.5).boxes_xyxy
    for person, ious in zip(people, overlaps(np.array([each.box for each in people]), boxes)[0], strict=True):
        if ious.max(initial=0) > 0.5:
            yield person, boxes[ious.argmax()]


def look_from_afar(frame: Frame, box: Doubles, height: float) -> dict[Item, Wearing]:
    zoom = (height + 0.01) / (box[3] - box[1])
    small = cv2.resize(frame.rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return load_gear_network().judge(
        Frame(small), np.where([0, box[1] >= 1, 0, 0], np.maximum(box * zoom, 1), box * zoom)
    )


def row(setting: str, item: Item, looks: list[Look]) -> dict[str, str]:
    tally = Tally((person.labels[item].worn, verdicts[item]) for person, verdicts in looks if item in person.labels)
    return {"Not worn": item, "Boxes": setting} | tally.cells()


def measure_photos() -> None:
    network, cpu_s = load_gear_network(), []
    names = "Labelled", f"`{DEFAULT_MODEL}`'s", f"Labelled, shrunk to {MIN_HEIGHT} px"
    labelled, detected, far = settings = [[] for _ in names]
    for frame, people in frames():
        detected += [(person, network.judge(frame, box)) for person, box in detected_boxes(frame, people)]
        for person in people:
            started = time.thread_time()
            labelled.append((person, network.judge(frame, person.box)))
            cpu_s.append(time.thread_time() - started)
            far.append((person, look_from_afar(frame, person.box, MIN_HEIGHT)))
    rows = [row(name, item, looks) for item in Item for name, looks in zip(names, settings, strict=True)]
    print_table(list(rows[0]), [list(each.values()) for each in rows])
    print(f"One look: {1000 * np.median(cpu_s):.1f} ms of CPU")


def measure_video() -> None:
    """Nobody in it wears either item. Each person counts once a frame."""
    models = ModelOptions(SearchOptions()).load(DEFAULT_MIN_SCORE)
    judged = judge_gear(search_file(SHARED / "data" / "pets-s2l1" / "video.mp4", models), has_tracks=True)
    counts = Counter(
        (item, getattr(each, item)) for frame in judged for each in frame.result.detections for item in Item
    )
    print_table(["`pets-s2l1`", *Wearing], [[item, *(str(counts[item, each]) for each in Wearing)] for item in Item])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    measure_photos()
    measure_video()
