"""Labelled sets, for the commands that measure and learn. Their readers are imported only when one is read."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import InputError
from app.media.photos import read_photo
from detector.arrays import Bytes

if TYPE_CHECKING:
    from detector.evaluation.labelled import LabelledSet
    from detector.training.exports.dataset import Dataset

logger = logging.getLogger(__name__)

_MOST_FAULTS_SHOWN = 200

SetsArgument = Annotated[
    list[Path], typer.Argument(metavar="SET_DIR...", help="Folders of photos with COCO, YOLO or VOC labels.")
]
ClassesOption = Annotated[
    list[str] | None,
    typer.Option("--class", metavar="NAME", help="The sets' name for the objects; repeat to merge.  [default: label]"),
]


def read_labelled(folder: Path, label: str | None) -> "LabelledSet":
    from detector.evaluation.labelled import LabelsError, read_set

    try:
        return read_set(folder, label)
    except LabelsError as error:
        raise InputError(str(error)) from None


def read_exports(folders: Sequence[Path], classes: Sequence[str]) -> "Dataset":
    from detector.training.exports.dataset import read_dataset

    logging.getLogger("detector.training").setLevel(logging.INFO)
    with telling_faults():
        return read_dataset(folders, classes, _decode)


@contextmanager
def telling_faults() -> Iterator[None]:
    """Faulty labels become a line each."""
    from detector.evaluation.labelled import LabelsError

    try:
        yield
    except LabelsError as error:
        faults, shown = error.faults, error.faults[:_MOST_FAULTS_SHOWN]
        if len(faults) == 1:
            raise InputError(faults[0]) from None
        for fault in shown:
            logger.error("%s", fault)
        raise InputError(f"nothing was trained: {len(faults):,} faults, of which {len(shown)} are above") from None


def _decode(path: Path) -> Bytes:
    with path.open("rb") as file:
        return read_photo(file).frame.rgb
