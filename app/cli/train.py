"""`mspw train`. It imports `detector.training` only when it runs, so that the other commands never do."""

import importlib.util
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from app.cli.outputs import OverwriteOption, check_model_out
from app.cli.sets import ClassesOption, SetsArgument, read_exports, telling_faults
from app.errors import InputError
from detector.arrays import Bytes
from detector.detections import Detections
from detector.frame import Frame
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Footage, Pipeline

_EXTRA = ("onnx", "timm", "torch")
_LONGEST_LABEL = 64


def train(
    set_dirs: SetsArgument,
    label: Annotated[str, typer.Option(metavar="NAME", help="What the model calls the objects that it finds.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model file, NAME.npz. Its card goes beside it.")
    ] = None,
    classes: ClassesOption = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1_000_000, help="Training steps.  [default: by the sets' size]"),
    ] = None,
    overwrite: OverwriteOption = False,
    check: Annotated[bool, typer.Option("--check", help="Check the labels, count them and stop.")] = False,
) -> None:
    """Train a model on labelled photos, and print its validation scores as JSON."""
    from detector.training.custom import CARD_SUFFIX, card_file, default_steps, train_model

    if not (label := label.strip()) or len(label) > _LONGEST_LABEL or not label.isprintable():
        raise InputError(f"--label needs 1 to {_LONGEST_LABEL} printable characters")
    if out:
        check_model_out(out, overwrite, CARD_SUFFIX)
    elif not check:
        raise InputError("--out is needed, unless you only --check")
    dataset = read_exports(set_dirs, classes or [label])
    steps = steps or default_steps(dataset)
    if check or not out:
        print(json.dumps({"classes": dataset.present, "steps": steps, **dataset.counts()}))
        return
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise InputError("the labels are sound, but training needs PyTorch: install mspw with its `train` extra")
    with telling_faults():
        scores = train_model(dataset, label, steps, out, _search)
    figures = {name: round(value, 4) for name, value in scores._asdict().items()}
    files = {"model": str(out), "card": str(card_file(out))}
    print(json.dumps({"label": label, **files, "frames": len(dataset.validation), **figures}), flush=True)


def _search(classifier: Classifier, photos: Iterable[Bytes]) -> Iterator[Detections]:
    """As `mspw detect` does at default settings."""
    for pixels in photos:
        yield Pipeline([classifier], SearchOptions(), Footage.STILL).update(Frame(pixels), 0.0).detections
