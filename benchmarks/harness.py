"""Runs mspw and the peers over labelled sets, on one thread, and has the referee score both."""

import gc
import json
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from statistics import mean
from typing import Any

import cv2

from app.cli.inputs import list_media, read_pictures, search_file
from app.cli.options import LoadedModels
from app.media.picture import Picture
from app.media.searching import Searcher
from detector.arrays import Bytes
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Footage, warm_up

SHARED = Path(__file__).resolve().parents[2] / "shared"
VIDEOS = ("pets-s2l1", "tud-campus", "mot16-02", "mot16-11")

Line = dict[str, Any]
"""One frame's result, as `mspw detect` prints it."""


@dataclass(frozen=True)
class Run:
    name: str  # of the set
    lines: list[Line]

    @property
    def cpu_ms(self) -> float:
        return mean(line["cpu_ms"] for line in self.lines)

    @property
    def windows(self) -> float:
        return mean(line["windows"] for line in self.lines)

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.scores_at(None)

    def scores_at(self, iou: float | None) -> dict[str, float]:
        """None is the set's own IoU."""
        return referee()(SHARED / "data" / self.name, self.lines, iou=iou)

    @property
    def ap(self) -> float:
        return self.scores["ap"]


def ours(classifier: Classifier, name: str, footage: Footage = Footage.VIDEO, **options: Any) -> Run:
    """The path of `mspw detect --min-score 0`, with decoding between frames as in real use."""
    return in_turn([ready(classifier, footage, **options)], name)[0]


def ready(classifier: Classifier, footage: Footage = Footage.VIDEO, **options: Any) -> LoadedModels:
    cv2.setNumThreads(1)
    warm_up([classifier], SearchOptions(**options))
    gc.freeze()  # or one frame would pay for a collection over the benchmark's own imports and results
    return LoadedModels([classifier], SearchOptions(**options), footage, min_score=0.0)


def in_turn(detectors: Sequence[LoadedModels], name: str) -> list[Run]:
    """As `ours`, but the `detectors` take turns at each frame, so that the machine's load falls on all alike."""
    runs = [Run(name, []) for _ in detectors]
    for file in list_media([media_of(name)]):
        for turn in zip(*(search_file(file, detector) for detector in detectors), strict=True):
            for run, searched in zip(runs, turn, strict=True):
                run.lines.append(searched.result.model_dump())
    return runs


def from_memory(classifier: Classifier, name: str, every: int = 1, **options: Any) -> Run:
    """As `ours`, for many runs over one set of photos: they are decoded once. It takes `every` so many."""
    detector = ready(classifier, **options)
    results = (
        Searcher(source, detector.pipeline(is_video=False), detector.min_score).search(Picture(rgb.copy().view))
        for source, rgb in _decoded(name)[::every]
    )
    return Run(name, [result.model_dump() for result in results])


def peer(model: str, name: str) -> Run:
    command = [sys.executable, SHARED / "tools" / "peer.py", model, media_of(name)]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    return Run(name, [json.loads(line) for line in printed.splitlines()])


def media_of(name: str) -> Path:
    """A set's video or folder of photos, or a clip."""
    path = SHARED / "data" / name
    return next(each for each in (path / "video.mp4", path / "images", path) if each.exists())


def labels_of(name: str) -> dict[str, Any]:
    return json.loads((SHARED / "data" / name / "labels.json").read_text())


def scores_where_searched(name: str, lines: list[Line], label: str | None = None, **options: float) -> dict[str, float]:
    """The referee's, on only those pictures of the set that `lines` cover."""
    labels = labels_of(name)
    if "video" in labels["info"]:
        frames = {line["frame"] for line in lines}
        labels["images"] = [image for image in labels["images"] if image["frame"] in frames]
    else:
        names = {Path(line["source"]).name for line in lines}
        labels["images"] = [image for image in labels["images"] if Path(image["file_name"]).name in names]
    numbers = {image["id"] for image in labels["images"]}
    labels["annotations"] = [each for each in labels["annotations"] if each["image_id"] in numbers]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "labels.json").write_text(json.dumps(labels))
        return referee()(Path(folder), lines, label, **options)


def with_profile(classifier: Classifier, **changes: Any) -> Classifier:
    return replace(classifier, profile=classifier.profile.model_copy(update=changes))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def cell(*runs: Run) -> str:
    """The mean AP and CPU of `runs`."""
    return f"{mean(run.ap for run in runs):.3f}, {mean(run.cpu_ms for run in runs):.1f} ms"


@cache
def referee() -> Any:
    return runpy.run_path(str(SHARED / "tools" / "score.py"))["score"]


@lru_cache(maxsize=1)
def _decoded(name: str) -> list[tuple[str, Bytes]]:
    return [(str(file), each.frame.rgb) for file in list_media([media_of(name)]) for each in read_pictures(file)]
