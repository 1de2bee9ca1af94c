"""Helmets and vests on `site-test`: `python -m benchmarks.gear`. One look a person, where a stream takes three."""

import time
from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from benchmarks.harness import SHARED, print_table
from detector.arrays import Doubles
from detector.boxes import overlaps
from detector.catalog import DEFAULT_MODEL, load_model
from detector.evaluation.gear import Wearer, read_wearers
from detector.frame import Frame
from detector.gear import MIN_HEIGHT, MIN_HEIGHT_FOR_HELMET, Item, Wearing, load_gear_network
from detector.options import SearchOptions
from tracking.pipeline import Footage, Pipeline

TALL = 96
Look = tuple[Wearer, dict[Item, float]]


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


def look_from_afar(frame: Frame, box: Doubles, height: float) -> dict[Item, float]:
    zoom = (height + 0.01) / (box[3] - box[1])
    small = cv2.resize(frame.rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return load_gear_network().look(
        Frame(small), np.where([0, box[1] >= 1, 0, 0], np.maximum(box * zoom, 1), box * zoom)
    )


def row(setting: str, item: Item, looks: list[Look]) -> list[str]:
    """Unknown counts against recall."""
    judge = load_gear_network().thresholds[item].judge
    labelled = [(person.labels[item].worn, logits) for person, logits in looks if item in person.labels]
    accused = [worn for worn, logits in labelled if item in logits and judge(logits[item]) is Wearing.NOT_WORN]
    hits, without = accused.count(False), sum(not worn for worn, _ in labelled)
    precision, recall = hits / max(len(accused), 1), hits / without
    wrong = f"{accused.count(True)} of {len(labelled) - without}"
    return [item, setting, f"{precision:.2f}", f"{recall:.2f}", f"{hits} of {without}", wrong]


def main() -> None:
    cv2.setNumThreads(1)
    network, cpu_s = load_gear_network(), []
    names = "labelled boxes", f"`{DEFAULT_MODEL}`'s boxes", "shrunk to the least height"
    labelled, detected, far = settings = [[] for _ in names]
    for frame, people in frames():
        detected += [(person, network.look(frame, box)) for person, box in detected_boxes(frame, people)]
        for person in people:
            started = time.thread_time()
            labelled.append((person, network.look(frame, person.box)))
            cpu_s.append(time.thread_time() - started)
            smallest = look_from_afar(frame, person.box, MIN_HEIGHT)
            helmet = look_from_afar(frame, person.box, MIN_HEIGHT_FOR_HELMET).items()
            far.append((person, smallest | {item: logit for item, logit in helmet if item is Item.HELMET}))
    rows = (row(name, item, looks) for item in Item for name, looks in zip(names, settings, strict=True))
    print_table(["Not worn", "People", "Precision", "Recall", "Found", "Wearers accused"], rows)
    print(f"One look: {1000 * np.median(cpu_s):.1f} ms of CPU")


if __name__ == "__main__":
    main()
