"""`person`: a short cascade steers the particles, and a network resolves the windows that it retains."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detector.arrays import Floats
from detector.classifiers.cascade import CascadeScan, Trees
from detector.classifiers.crops import Framing, plan_crops
from detector.classifiers.network import Network
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Profile, Resolution, Responses, sigmoid


@dataclass(frozen=True)
class Proposer:
    """A box's logit is `slope` * (the network's logit - `midpoint`)."""

    profile: Profile
    trees: Trees
    network: Network
    framing: Framing
    slope: float
    midpoint: float

    @classmethod
    def from_file(cls, model: ModelFile, threads: int) -> Self:
        return cls(
            model.profile,
            Trees.from_arrays(model.arrays),
            Network(model.arrays["onnx"].tobytes(), threads),
            Framing(*map(float, model.arrays["framing"])),
            *map(float, model.arrays["calibration"]),
        )

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, frame, CascadeScan(frame, self.trees.template, min_size))


@dataclass(frozen=True)
class _Scan:
    model: Proposer
    frame: Frame
    cascade: CascadeScan

    def respond(self, windows: Floats) -> Responses:
        return self.cascade.respond(windows, self.model.trees)

    def resolve(self, windows: Floats, scores: Floats, budget: int) -> Resolution:
        model, frame = self.model, self.frame
        crops, shown = plan_crops(windows, np.empty((0, 5)), model.framing, frame.width, frame.height, budget * 50.0)
        found = model.network.look(frame, crops)
        return Resolution(found[:, :4].copy(), sigmoid(model.slope * (found[:, 4] - model.midpoint)), shown)
