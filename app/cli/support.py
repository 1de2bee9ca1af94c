"""`mspw support`. It imports `detector.evaluation` only when it runs, so that the other commands never do."""

import json
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import track

from app.cli.inputs import read_pictures
from app.cli.outputs import OverwriteOption, check_model_out, check_plot
from app.cli.sets import read_labelled
from app.errors import InputError
from app.media.files import printable
from detector.arrays import Doubles
from detector.catalog import DEFAULT_MODEL, MODELS_DIR, installed_models, load_models
from detector.frame import Frame
from detector.modelfile import ModelFile, Storable, read_model, write_model
from detector.seam import Classifier

if TYPE_CHECKING:
    from detector.evaluation.labelled import LabelledFrame


def support(
    set_dir: Annotated[Path, typer.Argument(metavar="SET_DIR", help="A labelled set, as for `mspw evaluate`.")],
    model: Annotated[str, typer.Option(metavar="NAME|FILE", help="The model to measure.")] = DEFAULT_MODEL,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The set's name for the model's objects.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the region: PNG, SVG or PDF.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a copy of the model with this Σ.")] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Measure a model's region of support on a labelled set, and print the Σ that it gives as JSON."""
    from detector.evaluation.support import SupportError, measure_support

    if plot:
        check_plot(plot)
    if out:
        check_model_out(out, overwrite)
    if model not in installed_models() and Path(model).is_dir():
        raise InputError(f"--model needs one model here, and {printable(Path(model))} is a folder")
    (classifier,) = load_models(model)
    copy = _copy_for(model, classifier) if out else None
    labelled = read_labelled(set_dir, label or classifier.profile.label)
    frames = [frame for frame in labelled.frames if len(frame.objects)]
    console, quiet = Console(stderr=True), not sys.stderr.isatty()
    shown = track(examples(frames), "frames", len(frames), console=console, transient=True, disable=quiet)
    try:
        measured = measure_support(classifier, shown)
    except SupportError as error:
        raise InputError(f"{printable(set_dir)}: {error}") from None
    spread = _rounded(measured.spread)
    figures = {
        "set": labelled.name,
        "label": labelled.label,
        "objects": measured.objects,
        "support": spread,
        "model_support": classifier.profile.support,
        "peak_offset": _rounded(measured.offset),
        "peak_accepted": round(float(measured.accepted[measured.peak]), 3),
    }
    print(json.dumps(figures), flush=True)
    if out and copy:
        write_model(out, copy._replace(profile=copy.profile.model_copy(update={"support": spread})))
    if plot:
        from detector.evaluation.support_plot import support_figure

        support_figure({printable(Path(Path(model).name)): measured}).savefig(plot)


def examples(frames: Iterable["LabelledFrame"]) -> Iterator[tuple[Frame, Doubles]]:
    """Each frame's pixels and objects. A video is decoded once, as far as its last labelled frame."""
    files: dict[Path, dict[int, Doubles]] = defaultdict(dict)
    for frame in frames:
        files[frame.path][frame.number] = frame.objects
    for path, wanted in files.items():
        for picture in read_pictures(path):
            if picture.index in wanted:
                yield picture.frame, wanted.pop(picture.index)
            if not wanted:
                break
        else:
            raise InputError(f"{printable(path)}: frame {min(wanted)} is labelled, but the file has no such frame")


def _copy_for(model: str, classifier: Classifier) -> ModelFile:
    """What --out will hold. It is checked before the measurement, which may take minutes."""
    if isinstance(classifier, Storable):
        return classifier.to_file()
    source = MODELS_DIR / f"{model}.npz" if model in installed_models() else Path(model)
    if not zipfile.is_zipfile(source):
        raise InputError(f"{model} cannot be written as a model file: leave out --out, and set its profile's support")
    return read_model(source)


def _rounded(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(value, 3) for value in values)
