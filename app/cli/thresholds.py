"""`mspw thresholds`. It imports `detector.training` only when it runs, so that the other commands never do."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from app.cli.outputs import OverwriteOption, check_model_out
from app.cli.sets import ClassesOption, SetsArgument, read_exports
from app.errors import InputError
from app.media.files import printable
from detector.catalog import load_model_file
from detector.modelfile import write_model

logger = logging.getLogger(__name__)

DEFAULT_RECALL = 0.99


def thresholds(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL_FILE", help="A deformable part model.")],
    set_dirs: SetsArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model with its thresholds, NAME.npz.")],
    classes: ClassesOption = None,
    recall: Annotated[
        float, typer.Option(metavar="R", help="The share of the examples that must pass (0.5 to 1). Lower is faster.")
    ] = DEFAULT_RECALL,
    overwrite: OverwriteOption = False,
) -> None:
    """Learn a deformable part model's cascade thresholds from labelled photos, and print a summary as JSON."""
    from detector.classifiers.dpm import Dpm
    from detector.training.dpm import FEWEST_EXAMPLES, collect, learn

    if not 0.5 <= recall <= 1:
        raise InputError(f"--recall must be from 0.5 to 1, not {recall}")
    check_model_out(out, overwrite)
    if not isinstance(model := load_model_file(model_file), Dpm):
        raise InputError(f"{printable(model_file)} is not a deformable part model")
    dataset = read_exports(set_dirs, classes or [model.profile.label])
    examples = collect(model, [photo for part in dataset.parts for photo in part.training])
    learnt, is_learnt = learn(model, examples, recall)
    if not is_learnt.any():
        raise InputError(
            f"the model finds {examples.is_best.sum()} of the sets' objects, which is too few: "
            f"a component needs {FEWEST_EXAMPLES} windows, and an object gives up to five"
        )
    if not is_learnt.all():
        logger.warning("%d components have too few examples, and get derived thresholds", (~is_learnt).sum())
    write_model(out, learnt.to_file())
    held_out = collect(model, dataset.validation)
    summary = {
        "label": model.profile.label,
        "model": printable(out),
        "objects": int(examples.is_best.sum()),
        "learnt_components": int(is_learnt.sum()),
        "validation_objects": int(held_out.is_best.sum()),
        "validation_passed": int((held_out.is_best & held_out.passing(learnt.floors)).sum()),
    }
    print(json.dumps(summary), flush=True)
