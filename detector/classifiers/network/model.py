"""`person` and its kind: a short cascade steers the particles, and a network resolves the windows that it retains."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detector.arrays import Floats
from detector.classifiers.cascade import CascadeScan, Trees
from detector.classifiers.network.crops import Framing, plan_crops, survey_crops
from detector.classifiers.network.judge import Network
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responses, sigmoid


@dataclass(frozen=True)
class Proposer:
    """A box's logit is `slope` * log(the network's score / `midpoint`)."""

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

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        model, framing, frame = self.model, self.model.framing, self.frame
        pixels = effort.budget * framing.pixels_per_window
        # With its halvings, a survey takes at most five sixths of the budget.
        survey = survey_crops(frame, effort.survey * min(framing.survey_pixels, 0.625 * pixels))
        crops, shown = plan_crops(windows, survey, framing, frame.width, frame.height, pixels)
        boxes, raw = model.network.look(frame, crops, mirrored=effort.mirrored)
        return Resolution(boxes, sigmoid(model.slope * np.log(raw / model.midpoint)), shown)
