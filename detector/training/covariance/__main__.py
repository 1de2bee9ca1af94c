"""Trains the `covariance` model: `python -m detector.training.covariance DATA OUT`."""

import logging
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer

from detector.arrays import Floats
from detector.classifiers.cascade import REJECTED
from detector.classifiers.covariance import Covariance
from detector.classifiers.covariance.cascade import Learners
from detector.classifiers.covariance.pyramid import LEAST_PX
from detector.frame import Frame
from detector.measure import best_first
from detector.modelfile import ModelFile, write_model
from detector.seam import Profile
from detector.search.lattice import lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Uniform
from detector.search.schedule import Schedule
from detector.training.cascade import Example, background_among, pruning_floors, restage, staged
from detector.training.covariance.boosting import boost, running_sums
from detector.training.covariance.samples import Samples
from detector.training.fpdw import examples
from detector.training.progress import progress
from detector.training.sources import Photo
from detector.training.workspace import kept_arrays

log = logging.getLogger(__name__)

PROFILE = Profile(
    label="person",
    aspect=0.41,
    object_px=96,
    grows_min_height=False,
    stride=6 / 96,
    scale_step=1.2,
    inset=(0.15, 0.42),
    threshold=-0.4,
    first_level=1,
    level_step=1,
    support=(0.06, 0.065, 0.17),
    # Most layers are a single learner, so background passes many: only a high λ tells it from a person.
    schedule=Schedule(
        stage_count=3,
        count_rate=-1.2,
        exponent=10,
        exponent_rate=0,
        variance_rate=-0.4,
        draws_per_response=28,
        jump_below=0.95,
    ),
    budget_share=0.1,
    bandwidth=(0.025, 0.035, 0.05),
    max_iou=0.45,
    max_cover=0.8,
    particles_per_mode=100,
)
CALIBRATION = (1.0, 1.0)  # see `Covariance`

_HELD_OUT = 8  # one photo in this many sets the floors and trains no learner
_JITTER = (0.015, 0.015, 0.04)  # a little under the lattice's own error
# Covariances change so slowly with position and size that near misses must be taught as background.
_MAX_NEGATIVE_IOU = 0.42
_NEAR_MISS_LOOKS = 2  # further searches of each photo that shows a standing person
_MINING = PROFILE.model_copy(
    update={
        "threshold": REJECTED,
        "first_level": 0,
        "level_step": 1,
        "support": (0.05, 0.06, 0.15),
        "schedule": Schedule(stage_count=2, count_rate=-2, exponent=6),
    }
)
_MINING_SHARE = 0.2  # of the lattice
_MINING_FLOORS, _FINAL_FLOORS = (0.9, 0.005), (0.9, 0.002)  # see `pruning_floors`


class Recipe(NamedTuple):
    rounds: tuple[int, ...] = (32, 96, 160, 192)  # weak learners in each round; each mines negatives for the next
    negatives_per_round: int = 25_000
    pool: int = 192  # regions that a block of learners chooses among


def train(shown: Sequence[Example], recipe: Recipe, work: Path, seed: int) -> ModelFile:
    """Samples are kept in `work`. Each step has its own generator, so a resumed run gives the same model."""

    def kept(name: str, step: int, make: Callable[[np.random.Generator], Samples]) -> Samples:
        work.mkdir(parents=True, exist_ok=True)
        return Samples(**kept_arrays(work / f"{name}.npz", lambda: make(np.random.default_rng([seed, step]))._asdict()))

    def cascade(floors: tuple[float, float]) -> Learners:
        count = recipe.rounds[len(negatives) - 1]
        log.info("boosting %d weak learners", count)
        rng = np.random.default_rng([seed, len(negatives), count])
        learners = boost(positives, Samples.join(negatives), count, recipe.pool, rng)
        return replace(learners, floors=pruning_floors(running_sums(learners, check), *floors))

    def mine(rng: np.random.Generator) -> Samples:
        return _mine(backgrounds, cascade(_MINING_FLOORS) if negatives else None, recipe.negatives_per_round, rng)

    people = [example for example in shown if example.copies.any()]
    backgrounds = [example.photo for example in [*shown, *people * _NEAR_MISS_LOOKS] if example.photo.complete]
    positives = kept("positives", 0, partial(_positives, [each for i, each in enumerate(people) if i % _HELD_OUT]))
    check = kept("held-out", 1, partial(_positives, people[::_HELD_OUT]))
    negatives: list[Samples] = []
    for number in range(len(recipe.rounds)):
        negatives.append(kept(f"negatives-{number}", 2 + number, mine))
    return ModelFile("covariance", PROFILE, {**cascade(_FINAL_FLOORS).arrays(), "calibration": np.array(CALIBRATION)})


def _positives(people: Sequence[Example], rng: np.random.Generator) -> Samples:
    samples = []
    for example in progress(people, "cutting out people"):
        for frame, window in staged(example.photo.read(), example, _JITTER, rng):
            samples += Samples.cut(frame, window)
    return Samples.join(samples)


def _mine(backgrounds: Sequence[Photo], learners: Learners | None, count: int, rng: np.random.Generator) -> Samples:
    """The `count` background windows that `learners` score highest, a few from each photo; without learners, any."""
    samples: list[Samples] = []
    scores: list[float] = []
    per_photo = math.ceil((3 if learners else 1) * count / len(backgrounds))
    for photo in progress(backgrounds, "searching backgrounds"):
        zoom = 2 ** rng.uniform(-0.7, 0)
        frame = Frame(restage(photo.read(), zoom, rng))
        alarms = background_among(*_candidates(frame, learners, rng), zoom, photo, PROFILE.aspect, _MAX_NEGATIVE_IOU)
        samples += Samples.cut(frame, alarms.windows[:per_photo])
        scores += alarms.scores[:per_photo].tolist()
    return Samples.join([samples[index] for index in np.argsort(scores)[-count:]])


def _candidates(frame: Frame, learners: Learners | None, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Windows and their scores, best first. Like the positives, they lie anywhere within an octave."""
    lattice = lattice_for(frame.width, frame.height, LEAST_PX * 2 ** rng.random(), _MINING)
    uniform = Uniform(lattice, _MINING)
    if learners is None:
        windows = rng.permutation(uniform.draw(min(300, lattice.count), rng))
        return windows, rng.random(len(windows), np.float32)
    scan = Covariance(_MINING, learners, *CALIBRATION).prepare(frame, lattice.min_size)
    return best_first(search_particles(scan, _MINING, lattice, uniform, int(_MINING_SHARE * lattice.count), rng))


def main(data: Path, out: Path, seed: int = 0) -> None:
    """Train on the `-train` sets under DATA and write the model file OUT. Run it again to resume."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(1)
    work = out.with_name(f".{out.stem}-samples-{seed}")
    write_model(out, train(examples(data), Recipe(), work, seed))
    shutil.rmtree(work)


if __name__ == "__main__":
    typer.run(main)
