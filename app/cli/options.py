"""The options that `detect` and `evaluate` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import typer

from app.errors import InputError
from detector.catalog import DEFAULT_MODEL, installed_models, load_model, load_model_file
from detector.options import Search, SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Mode, Pipeline, warm_up

ModelOption = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME|FILE", help=f"The model; repeat for several.  [default: {DEFAULT_MODEL}]"),
]
SearchOption = Annotated[Search, typer.Option("--search", help="Particle windows, or the sliding-window baseline.")]
BudgetOption = Annotated[int | None, typer.Option("--budget", metavar="N", help="Windows to score in each frame.")]
NoFilterOption = Annotated[bool, typer.Option("--no-filter", help="Treat each frame of a video as a still.")]
MinScoreOption = Annotated[
    float, typer.Option("--min-score", metavar="S", help="Leave out detections that score less (0 to 1).")
]
MinHeightOption = Annotated[
    float | None, typer.Option("--min-height", metavar="PX", help="The smallest object to search for.")
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="The same input and seed give the same output.")]
ThreadsOption = Annotated[int, typer.Option("--threads", metavar="N", min=1, max=256, help="Threads for each frame.")]


@dataclass(frozen=True)
class Detector:
    """Loaded models, and how to run them."""

    classifiers: list[Classifier]
    options: SearchOptions
    video_mode: Mode
    min_score: float

    def pipeline(self, *, is_video: bool) -> Pipeline:
        return Pipeline(self.classifiers, self.options, self.video_mode if is_video else Mode.STILL)


def load_detector(
    *,
    models: list[str] | None,
    search: Search,
    budget: int | None,
    no_filter: bool,
    min_score: float,
    min_height: float | None,
    seed: int,
    threads: int,
) -> Detector:
    """Check the options, load the models and compile their kernels, so that no frame's `cpu_ms` pays for that."""
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score must be between 0 and 1, not {min_score:g}")
    try:
        options = SearchOptions(search=search, budget=budget, min_height=min_height, seed=seed)
    except ValueError as error:
        raise InputError(str(error)) from None
    cv2.setNumThreads(threads)
    classifiers = [_load(model, threads) for model in dict.fromkeys(models or [DEFAULT_MODEL])]
    warm_up(classifiers)
    return Detector(classifiers, options, Mode.VIDEO_UNFILTERED if no_filter else Mode.VIDEO, min_score)


def _load(model: str, threads: int) -> Classifier:
    path = Path(model)
    if model not in installed_models() and (path.suffix or path.is_file()):
        return load_model_file(path, threads)
    return load_model(model, threads)
