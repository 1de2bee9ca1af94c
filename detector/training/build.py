"""From labelled photos to a model with two networks. Every stage keeps its result, so a second call resumes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from detector.classifiers.network.model import KIND
from detector.classifiers.network.steering import Steering
from detector.modelfile import ModelFile
from detector.training.decoys import decoys_in
from detector.training.network.lessons import JUDGING, STEERING
from detector.training.network.loop import Trainer
from detector.training.network.model import JudgeNetwork, SteeringNetwork, load_backbone
from detector.training.network.processor import prepare_process
from detector.training.network.pyramids import Pyramid, open_pyramids
from detector.training.network.sampler import Sampler
from detector.training.progress import progress
from detector.training.subject import Source, Subject
from detector.training.workspace import Arrays, kept_arrays

# See `NetworkModel`. The filter's constants suit this slope.
_CALIBRATION = (3.0, 0.41)
_MOST_STEERING_STEPS = 18_000


def build_model(
    subject: Subject, sources: Sequence[Source], steps: int, work: Path, start: Arrays | None = None
) -> ModelFile:
    """`work` is a folder for this very training: see `workspace`. `start` is a model's arrays, to train further."""
    prepare_process()
    torch.manual_seed(0)
    trained = {name: array.tobytes() for name, array in (start or {}).items()}
    # First of all, so that a failed download wastes no work.
    backbone = load_backbone(pretrained=not trained and not (work / "judge.pt").exists())
    decoded = [(source, open_pyramids(source.photos, work / f"{index}.pixels")) for index, source in enumerate(sources)]
    steering = Trainer(
        SteeringNetwork(),
        Sampler(decoded, subject, STEERING),
        min(steps, _MOST_STEERING_STEPS),
        work / "steering.pt",
        trained.get("steering"),
    ).run()
    decoded = [
        (source, _with_decoys(pyramids, subject, Steering(steering, 1), work / f"{index}-decoys.npz"))
        for index, (source, pyramids) in enumerate(decoded)
    ]
    sampler = Sampler(decoded, subject, JUDGING)
    judge = Trainer(JudgeNetwork(backbone), sampler, steps, work / "judge.pt", trained.get("onnx")).run()
    return packed(subject, steering, judge)


def packed(subject: Subject, steering: bytes, judge: bytes) -> ModelFile:
    arrays = {
        "steering": np.frombuffer(steering, np.uint8),
        "onnx": np.frombuffer(judge, np.uint8),
        "framing": np.array(subject.framing, float),
        "calibration": np.array(_CALIBRATION),
    }
    return ModelFile(KIND, subject.profile, arrays)


def _with_decoys(pyramids: list[Pyramid], subject: Subject, steering: Steering, file: Path) -> list[Pyramid]:
    def find() -> Arrays:
        rng, profile = np.random.default_rng(0), subject.profile
        return {str(i): decoys_in(each, profile, steering, rng) for i, each in enumerate(progress(pyramids, "decoys"))}

    decoys = kept_arrays(file, find)
    return [replace(pyramid, decoys=decoys[str(index)]) for index, pyramid in enumerate(pyramids)]
