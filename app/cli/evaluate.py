"""`mspw evaluate`. It imports `detector.evaluation` only when it runs, so that the other commands never do."""

import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer
from rich.console import Console
from rich.progress import track

from app.cli import options
from app.cli.inputs import search_file
from app.cli.outputs import check_plot
from app.cli.sets import read_labelled
from app.domain.results import DEFAULT_MIN_SCORE, FrameResult
from app.errors import InputError
from app.media.files import printable
from detector.detections import Detections

if TYPE_CHECKING:
    from detector.evaluation.labelled import LabelledSet

# A frame's file, and its number there.
_Key = tuple[Path, int]


@options.with_model_options
def evaluate(
    set_dir: Annotated[Path, typer.Argument(metavar="SET_DIR", help="A folder with a COCO labels.json.")],
    choices: options.ModelOptions,
    min_score: Annotated[
        float, typer.Option(metavar="S", help="The operating point for precision and recall (0 to 1).")
    ] = DEFAULT_MIN_SCORE,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Score this label of the set. One --model's boxes count as it.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the DET curve: PNG, SVG or PDF.")] = None,
) -> None:
    """Score a model on a labelled set, and print its accuracy and mean cost a frame as JSON."""
    from detector.evaluation.scores import rank

    if plot:
        check_plot(plot)
    labelled = read_labelled(set_dir, label)
    detector = choices.load(min_score)
    found_as = _label_found(labelled.label, detector, may_differ=bool(label and choices.model))
    # The curve needs every detection, however weak.
    results = _search_set(labelled, dataclasses.replace(detector, min_score=0))
    ranking = rank(dataclasses.replace(labelled, label=found_as), map(_detections, results))
    figures = ranking.summary(min_score)._asdict()
    figures |= {"windows": fmean(each.windows for each in results), "cpu_ms": fmean(each.cpu_ms for each in results)}
    rounded = {name: round(value, 4) for name, value in figures.items()}
    print(json.dumps({"set": labelled.name, "label": labelled.label, "frames": len(results), **rounded}), flush=True)
    if plot:
        from detector.evaluation.plot import plot_det

        plot_det({detector.options.search: ranking}, f"{labelled.name}: {labelled.label}", plot)


def _label_found(label: str, detector: options.LoadedModels, *, may_differ: bool) -> str:
    """The models' name for what the set calls `label`. It may differ only if the user has named both."""
    known = sorted({classifier.profile.label for classifier in detector.classifiers})
    if may_differ and len(known) == 1:
        return known[0]
    if label not in known:
        raise InputError(f"the set scores {label!r}, but the model finds {', '.join(known)}: see --model and --label")
    return label


def _search_set(labelled: "LabelledSet", detector: options.LoadedModels) -> list[FrameResult]:
    """A result for each labelled frame, in the set's order."""
    keys = [(frame.path, frame.number) for frame in labelled.frames]
    quiet = not sys.stderr.isatty()
    searched = _search_frames(keys, detector)
    results = dict(track(searched, "frames", len(keys), console=Console(stderr=True), transient=True, disable=quiet))
    for path, number in keys:
        if (path, number) not in results:
            raise InputError(f"{printable(path)}: frame {number} is labelled, but the file has no such frame")
    return [results[key] for key in keys]


def _search_frames(keys: list[_Key], detector: options.LoadedModels) -> Iterator[tuple[_Key, FrameResult]]:
    """A video's unlabelled frames are searched too, since the filter needs them."""
    wanted = set(keys)
    for path in dict.fromkeys(path for path, _ in keys):
        for searched in search_file(path, detector):
            if (key := (path, searched.result.frame)) in wanted:
                yield key, searched.result


def _detections(result: FrameResult) -> Detections:
    """From the rounded record, so that the figures are those of what `mspw detect` prints."""
    found = result.detections
    boxes = np.array([each.box for each in found], float).reshape(-1, 4)
    return Detections(boxes, np.array([each.score for each in found]), np.array([each.label for each in found], str))
