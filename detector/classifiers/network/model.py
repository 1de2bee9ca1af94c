"""The classifier that puts the two together, and its arrays in a model file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from detector.arrays import Floats
from detector.classifiers.cascade import CascadeScan, Trees
from detector.classifiers.network.crops import Framing, plan_crops, survey_crops
from detector.classifiers.network.judge import Judge
from detector.classifiers.network.second_looks import discount_oddities, first_look, look_again, with_steering
from detector.classifiers.network.steering import Steering
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responder, Responses, sigmoid

KIND = "two networks"
"""Files of the kind `network` hold a cascade of trees in place of the steering network."""


@dataclass(frozen=True)
class NetworkModel:
    """A box's logit is `slope` * log(the judge's score / `midpoint`)."""

    profile: Profile
    steer: Callable[[Frame, float], Responder]
    judge: Judge
    framing: Framing
    slope: float
    midpoint: float

    @classmethod
    def from_file(cls, model: ModelFile, threads: int) -> Self:
        arrays = model.arrays
        return cls(
            model.profile,
            Steering(arrays["steering"].tobytes(), threads).prepare
            if model.kind == KIND
            else partial(_TreeScan, Trees.from_arrays(arrays)),
            Judge(arrays["onnx"].tobytes(), threads, 4 if model.kind == KIND else 3),
            Framing(*map(float, arrays["framing"])),
            *map(float, arrays["calibration"]),
        )

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, frame, self.steer(frame, min_size))


class _TreeScan:
    def __init__(self, trees: Trees, frame: Frame, min_size: float) -> None:
        self._trees, self._scan = trees, CascadeScan(frame, trees.template, min_size)

    def respond(self, windows: Floats) -> Responses:
        return self._scan.respond(windows, self._trees)


@dataclass(frozen=True)
class _Scan:
    model: NetworkModel
    frame: Frame
    steering: Responder

    def respond(self, windows: Floats) -> Responses:
        return self.steering.respond(windows)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        model, framing, frame = self.model, self.model.framing, self.frame
        pixels = effort.budget * framing.pixels_per_window
        # With its halvings, a survey takes at most five sixths of the budget.
        survey = survey_crops(frame, effort.survey * min(framing.survey_pixels, 0.625 * pixels))
        looks_twice = effort.may_look_twice and framing.again_share > 0
        first = first_look(framing) if looks_twice else framing
        crops, shown = plan_crops(windows, survey, first, frame.width, frame.height, pixels)
        boxes, raw = model.judge.look(frame, crops, mirrored=effort.mirrored)
        if looks_twice:
            boxes, raw = look_again(model.judge, frame, boxes, raw, framing, framing.again_share * pixels)
            raw = discount_oddities(boxes, with_steering(boxes, raw, self.steering, framing.largest))
        return Resolution(boxes, sigmoid(model.slope * np.log(raw / model.midpoint)), shown)
