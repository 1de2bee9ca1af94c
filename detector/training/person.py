"""Trains the `person` model: `python -m detector.training.person DATA REPOSITORIES WORK OUT`.

Every stage keeps its result in WORK, so the same command resumes.
"""

import logging
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import typer

from detector.arrays import Floats, Ints
from detector.classifiers.cascade import Template, Trees
from detector.classifiers.crops import Framing
from detector.frame import Frame
from detector.modelfile import ModelFile, write_model
from detector.seam import Profile
from detector.search.schedule import Schedule
from detector.training.cascade import Example, Recipe, false_alarms, train_cascade
from detector.training.network.album import Picture, paths_in
from detector.training.network.corpus import SOURCES, Folders
from detector.training.sources import Photo, as_boxes

PROFILE = Profile(
    label="person",
    aspect=0.41,
    stride=1 / 12,
    scale_step=2 ** (1 / 4),
    inset=(0.12, 0.35),
    threshold=-999.0,
    first_level=0,
    level_step=2,
    support=(0.08, 0.12, 0.15),
    schedule=Schedule(stage_count=3, count_rate=-1.2, exponent=2.0, exponent_rate=0.0, variance_rate=-0.3),
    budget_share=0.014,
    least_still_budget=1750,
    bandwidth=(0.02, 0.025, 0.03),
    max_iou=0.55,
    max_cover=1.0,
    particles_per_mode=0,
    urgent=2.0,
)
FRAMING = Framing(
    size=74,
    smallest=48,
    largest=150,
    most_zoom=0.85,
    reach_x=0.55,
    reach_y=0.72,
    core_x=0.36,
    core_y=0.6,
    pixels_per_window=95,
    survey_pixels=100_000,
)
CALIBRATION = (3.0, 0.44)
CASCADE = Recipe(
    Template(rows=16, columns=12, object_cells=12, per_octave=1),
    PROFILE,
    rounds=(32, 128, 256),
    jitter=(0.03, 0.035, 0.06),
    negatives_per_round=40_000,
    max_negative_iou=0.15,
    shrinkage=0.8,
)
_COPIES = {"coco": 3, "voc": 3, "site": 12, "inria": 12, "capston": 2, "caltech": 6, "hazy": 2}
_SMALLEST = 40
_DECOYS = 6  # in each photo
_STEERING_TREES = 128  # the rest would cost more than they tell the network


@cache
def steering_cascade(folders: Folders) -> Trees:
    """Trained on the people whom others labelled."""
    kept = folders.work / "cascade.npz"
    if not kept.exists():
        examples = []
        for source in (source for source in SOURCES if source.name in _COPIES):
            allowed = paths_in(folders.work / "albums" / f"{source.name}.pixels")
            photos = (photo for photo in source.read(folders) if photo.path in allowed)
            examples += [Example(photo, _copies(photo, _COPIES[source.name])) for photo in photos]
        trees = train_cascade(examples, CASCADE, np.random.default_rng(0)).cascade(0.85, 0.01)
        np.savez(kept.with_name("partial.npz"), allow_pickle=False, **trees.arrays())
        kept.with_name("partial.npz").replace(kept)
    return Trees.from_arrays(np.load(kept)).first(_STEERING_TREES)


def _copies(photo: Photo, most: int) -> Ints:
    """Mostly those who stand whole, as distant people do: the network's own survey finds close-ups."""
    width, height = (photo.boxes[:, 2:] - photo.boxes[:, :2]).T
    return np.select([height < _SMALLEST, width < 0.52 * height, width < 0.8 * height], [0, most, most // 4], 0)


def decoys_in(folders: Folders, rng: np.random.Generator, picture: Picture) -> Floats:
    """The cascade's best false alarms: what the network will be asked about."""
    if not picture.photo.complete:
        return as_boxes([])
    frame, trees = Frame(picture.levels[0]), steering_cascade(folders)
    return as_boxes(
        false_alarms(frame, frame.width / picture.width, picture.photo, trees, CASCADE, rng).boxes[:_DECOYS]
    )


def pack(trees: Trees, onnx: Path) -> ModelFile:
    network = {"onnx": np.fromfile(onnx, np.uint8), "framing": np.array(FRAMING), "calibration": np.array(CALIBRATION)}
    return ModelFile("network", PROFILE, {**trees.arrays(), **network})


def main(data: Path, repositories: Path, work: Path, out: Path) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the model file OUT."""
    from detector.training.network.build import build_network  # Only this needs PyTorch.
    from detector.training.network.loop import Recipe as NetworkRecipe

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    folders = Folders(data, repositories, work)
    onnx = build_network(folders, NetworkRecipe(), partial(decoys_in, folders, np.random.default_rng(0)))
    write_model(out, pack(steering_cascade(folders), onnx))


if __name__ == "__main__":
    typer.run(main)
