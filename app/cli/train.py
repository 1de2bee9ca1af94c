"""`mspw train`. It imports `detector.training` only when it runs, so that the other commands never do."""

import importlib.util
import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from app.errors import InputError
from app.media.photos import read_photo
from detector.arrays import Bytes
from detector.detections import Detections
from detector.frame import Frame
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Mode, Pipeline

logger = logging.getLogger(__name__)

_EXTRA = ("onnx", "timm", "torch")
_LONGEST_LABEL = 64
_MOST_FAULTS_SHOWN = 200


def train(
    set_dirs: Annotated[
        list[Path], typer.Argument(metavar="SET_DIR...", help="Folders of photos with COCO, YOLO or VOC labels.")
    ],
    label: Annotated[str, typer.Option(metavar="NAME", help="What the model calls the objects that it finds.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file, NAME.npz. Its card goes beside it.")],
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class", metavar="NAME", help="A class of the sets to learn; repeat to merge.  [default: label]"
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1_000_000, help="Training steps.  [default: by the sets' size]"),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the model file and its card.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Check the labels, count them and stop.")] = False,
) -> None:
    """Train a model on labelled photos, and print its validation scores as JSON."""
    from detector.evaluation.labelled import LabelsError
    from detector.training.custom import card_file, default_steps, train_model
    from detector.training.exports.dataset import read_dataset

    if not (label := label.strip()) or len(label) > _LONGEST_LABEL or not label.isprintable():
        raise InputError(f"--label needs 1 to {_LONGEST_LABEL} printable characters")
    _check_out(out, overwrite)
    logging.getLogger("detector.training").setLevel(logging.INFO)
    try:
        dataset = read_dataset(set_dirs, classes or [label], _decode)
        if check:
            print(
                json.dumps({"classes": dataset.present, "steps": steps or default_steps(dataset), **dataset.counts()})
            )
            return
        if not all(map(importlib.util.find_spec, _EXTRA)):
            raise InputError("the labels are sound, but training needs PyTorch: install mspw with its `train` extra")
        scores = train_model(dataset, label, steps or default_steps(dataset), out, _search)
    except LabelsError as error:
        raise InputError(_told(error.faults)) from None
    figures = {name: round(value, 4) for name, value in scores._asdict().items()}
    files = {"model": str(out), "card": str(card_file(out))}
    print(json.dumps({"label": label, **files, "frames": len(dataset.validation), **figures}), flush=True)


def _check_out(out: Path, overwrite: bool) -> None:
    """Before the training, which may take an hour."""
    from detector.training.custom import card_file

    if out.suffix != ".npz":
        raise InputError(f"--out needs a name that ends in .npz, not {out.name!r}")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder for --out")
    for file in out, card_file(out):
        if file.is_dir() or (file.exists() and not overwrite):
            advice = "choose another --out" if file.is_dir() else "choose another --out, or pass --overwrite"
            raise InputError(f"{file} exists: {advice}")
    try:
        tempfile.NamedTemporaryFile(dir=out.parent, prefix=f".{out.name}").close()
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None


def _told(faults: Sequence[str]) -> str:
    """Logs each of several faults, and returns the last line."""
    if len(faults) == 1:
        return faults[0]
    for fault in faults[:_MOST_FAULTS_SHOWN]:
        logger.error("%s", fault)
    return f"nothing was trained: {len(faults):,} faults, of which {min(len(faults), _MOST_FAULTS_SHOWN)} are above"


def _decode(path: Path) -> Bytes:
    with path.open("rb") as file:
        return read_photo(file).frame.rgb


def _search(classifier: Classifier, photos: Iterable[Bytes]) -> Iterator[Detections]:
    """As `mspw detect` does at default settings."""
    for pixels in photos:
        yield Pipeline([classifier], SearchOptions(), Mode.STILL).update(Frame(pixels), 0.0).detections
