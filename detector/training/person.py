"""Trains the `person` model: `python -m detector.training.person DATA REPOSITORIES WORK OUT`.

Every stage keeps its result in WORK, so the same command resumes.
"""

import logging
from pathlib import Path

import typer

from detector.arrays import Bytes, Floats
from detector.modelfile import read_model, write_model
from detector.training.corpus import PUBLIC_SETS, Folders
from detector.training.recipe import Recipe
from detector.training.subject import Subject

PERSON = Subject(
    "person",
    0.41,
    min_height=20,
    fall_share=0.07,
    plant_share=0.15,
    distant_share=0.42,
    still_cost=1.0,
    urgent_rise=0.45,
    most_zoom=1.0,
)
_STEPS = 29_500


def _find(pixels: Bytes) -> Floats:
    from detector.training.network.teacher import find  # PyTorch takes seconds to import.

    return find(pixels, "person")


def main(data: Path, repositories: Path, work: Path, out: Path, start: Path | None = None, steps: int = _STEPS) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the model file OUT.

    With --start, training goes on from the networks of that model file.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    trained = read_model(start).arrays if start else None
    recipe = Recipe(PERSON, _find, Folders(data.resolve(), repositories.resolve()), work)
    sources = [recipe.source(public, recipe.photos(public)) for public in PUBLIC_SETS]
    write_model(out, recipe.train(sources, steps, trained))


if __name__ == "__main__":
    typer.run(main)
