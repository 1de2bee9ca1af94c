"""Trains the `fpdw` model: `python -m detector.training.fpdw DATA_DIR OUT`."""

import logging
from pathlib import Path

import cv2
import numpy as np
import typer

from detector.classifiers.cascade import Template
from detector.modelfile import ModelFile, write_model
from detector.seam import Profile
from detector.search.schedule import Schedule
from detector.training.cascade import Example, Recipe, Trained, train_cascade
from detector.training.network.held_out import HeldOut
from detector.training.sources import Photo, read_coco

PROFILE = Profile(
    label="person",
    aspect=0.41,
    stride=4 / 96,
    scale_step=1.07,
    inset=(0.15, 0.42),
    threshold=-1.0,
    first_level=1,
    level_step=3,
    support=(0.05, 0.07, 0.09),
    schedule=Schedule(stage_count=4, count_rate=-1.1, exponent=0.6, exponent_rate=0.4, variance_rate=-0.5),
    budget_share=0.06,
    bandwidth=(0.025, 0.035, 0.05),
    max_iou=0.4,
    max_cover=0.65,
)
CALIBRATION = (0.5, 4.0, 2.6)  # see `Fpdw`
RECIPE = Recipe(
    Template(rows=32, columns=16, object_cells=24, per_octave=2),
    PROFILE,
    rounds=(32, 128, 384, 1024),
    jitter=(0.015, 0.015, 0.025),
    negatives_per_round=25_000,
    max_negative_iou=0.25,
    shrinkage=0.8,
)


def examples(data_dir: Path) -> list[Example]:
    """INRIA's people, and those of the other sets who stand whole. INRIA's bystanders are unlabelled."""
    found = [
        Example(photo, np.full(len(photo.boxes), 16))
        for photo in read_coco(data_dir / "inria-train" / "labels.json", "person", complete=False)
    ]
    for name in "voc-train", "site-train":
        found += map(_standing, read_coco(data_dir / name / "labels.json", "person"))
    measuring = HeldOut(data_dir)
    return [example for example in found if not measuring.holds(example.photo.read())]


def _standing(photo: Photo) -> Example:
    width, height = (photo.boxes[:, 2:] - photo.boxes[:, :2]).T
    return Example(photo, 2 * ((height >= 60) & (width > 0.24 * height) & (width < 0.42 * height)))


def pack(trained: Trained) -> ModelFile:
    trees = trained.cascade(recall=0.85, early_loss=0.01)
    return ModelFile("cascade", PROFILE, {**trees.arrays(), "calibration": np.array(CALIBRATION)})


def main(data_dir: Path, out: Path, seed: int = 0) -> None:
    """Train on the `-train` sets under DATA_DIR and write the model file OUT."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    write_model(out, pack(train_cascade(examples(data_dir), RECIPE, np.random.default_rng(seed))))


if __name__ == "__main__":
    typer.run(main)
