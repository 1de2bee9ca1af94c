"""From labelled photos to a model of the kind `network`. Every stage keeps its result, so a second call resumes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from detector.classifiers.cascade import Trees
from detector.modelfile import ModelFile
from detector.training.network.album import Picture, open_album
from detector.training.network.loop import Trainer
from detector.training.network.model import load_backbone
from detector.training.network.mosaic import Mosaics
from detector.training.network.processor import prepare_process
from detector.training.progress import progress
from detector.training.steering import decoys_in, train_steering
from detector.training.subject import Source, Subject
from detector.training.workspace import Arrays, kept_arrays

# See `Proposer`. The filter's constants suit this slope.
_CALIBRATION = (3.0, 0.44)


def build_model(subject: Subject, sources: Sequence[Source], steps: int, work: Path) -> ModelFile:
    """`work` is a folder for this very training: see `workspace`."""
    prepare_process()
    if not (checkpoint := work / "checkpoint.pt").exists():
        load_backbone(pretrained=True)  # so that a failed download wastes no work
    albums = [(source, open_album(source.photos, work / f"{index}.pixels")) for index, source in enumerate(sources)]
    trees = Trees.from_arrays(kept_arrays(work / "cascade.npz", lambda: train_steering(subject, albums).arrays()))
    albums = [
        (source, _with_decoys(album, subject, trees, work / f"{index}-decoys.npz"))
        for index, (source, album) in enumerate(albums)
    ]
    onnx = np.frombuffer(Trainer(steps, checkpoint, partial(Mosaics, albums, subject)).run(), np.uint8)
    network = {"onnx": onnx, "framing": np.array(subject.framing, float), "calibration": np.array(_CALIBRATION)}
    return ModelFile("network", subject.profile, {**trees.arrays(), **network})


def _with_decoys(album: list[Picture], subject: Subject, trees: Trees, file: Path) -> list[Picture]:
    def find() -> Arrays:
        rng = np.random.default_rng(0)
        return {str(i): decoys_in(each, subject, trees, rng) for i, each in enumerate(progress(album, "decoys"))}

    decoys = kept_arrays(file, find)
    return [replace(picture, decoys=decoys[str(index)]) for index, picture in enumerate(album)]
