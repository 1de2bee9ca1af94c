"""The options that `detect` and `evaluate` share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import cv2
import typer

from app.domain.search_options import DESCRIPTIONS
from app.errors import InputError
from detector.catalog import DEFAULT_MODEL, load_models
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Footage, Pipeline, warm_up

MinScoreOption = Annotated[
    float, typer.Option("--min-score", metavar="S", help="Leave out detections that score less (0 to 1).")
]


_METAVARS = {"budget": "N", "min_height": "PX", "seed": "N", "detect_every": "N"}


@dataclass(frozen=True)
class LoadedModels:
    """Loaded models, and how to run them."""

    classifiers: list[Classifier]
    options: SearchOptions
    video_mode: Footage
    min_score: float

    def pipeline(self, *, is_video: bool) -> Pipeline:
        return Pipeline(self.classifiers, self.options, self.video_mode if is_video else Footage.STILL)


@dataclass(frozen=True)
class ModelOptions:
    """The options of the commands that are `with_model_options`."""

    search_options: SearchOptions
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help=f"The model; repeat it, or name a folder.  [default: {DEFAULT_MODEL}]"),
    ] = None
    no_filter: Annotated[bool, typer.Option("--no-filter", help="Treat each frame of a video as a still.")] = False
    threads: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="Threads for each frame.")] = 1

    def load(self, min_score: float) -> LoadedModels:
        """Check the options, load the models and compile their kernels, so that no frame's `cpu_ms` pays for that."""
        if not 0 <= min_score <= 1:
            raise InputError(f"--min-score must be between 0 and 1, not {min_score:g}")
        if self.no_filter and self.search_options.detect_every != 1:
            raise InputError("--detect-every needs the filter: leave out --no-filter")
        cv2.setNumThreads(self.threads)
        names = dict.fromkeys(self.model or [DEFAULT_MODEL])
        classifiers = [classifier for name in names for classifier in load_models(name, self.threads)]
        warm_up(classifiers, self.search_options)
        video_mode = Footage.VIDEO_UNFILTERED if self.no_filter else Footage.VIDEO
        return LoadedModels(classifiers, self.search_options, video_mode, min_score)


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads options from a signature, so this spreads the parameter `choices` out into its fields."""
    search = [_with_help(each) for each in inspect.signature(SearchOptions).parameters.values()]
    _, *shared = inspect.signature(ModelOptions).parameters.values()
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "choices"]

    @functools.wraps(command)
    def spread(**given: Any) -> None:
        try:
            options = SearchOptions(**{each.name: given.pop(each.name) for each in search})
        except ValueError as error:
            raise InputError(str(error)) from None
        choices = ModelOptions(options, **{each.name: given.pop(each.name) for each in shared})
        command(choices=choices, **given)

    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (own[0], *shared, *search, *own[1:])]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    return spread


def _with_help(parameter: inspect.Parameter) -> inspect.Parameter:
    flag, words = parameter.name.replace("_", "-"), DESCRIPTIONS[parameter.name]
    if parameter.annotation == bool | None:
        option = typer.Option(f"--{flag}/--no-{flag}", help=f"{words}  [default: the model's]", show_default=False)
    else:
        option = typer.Option(f"--{flag}", metavar=_METAVARS.get(parameter.name), help=words)
    return parameter.replace(annotation=Annotated[parameter.annotation, option])
