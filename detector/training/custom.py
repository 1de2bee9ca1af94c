"""What `mspw train` does with a checked dataset."""

import logging
import math
from pathlib import Path

import numpy as np

from detector.evaluation.scores import Scores
from detector.files import whole_file
from detector.modelfile import write_model
from detector.training.card import card_text
from detector.training.exports.checks import listed
from detector.training.exports.dataset import Dataset
from detector.training.sources import count_objects
from detector.training.subject import Source, Subject
from detector.training.validation import Search, calibrated, validate
from detector.training.workspace import workspace

log = logging.getLogger(__name__)

CARD_SUFFIX = ".md"

_STEPS_PER_OBJECT, _STEPS = 4, (1500, 12_000)
_POOR_AP = 0.4


def default_steps(dataset: Dataset) -> int:
    objects = sum(count_objects(part.training) for part in dataset.parts)
    return int(np.clip(round(_STEPS_PER_OBJECT * objects, -2), *_STEPS))


def train_model(dataset: Dataset, label: str, steps: int, out: Path, search: Search) -> Scores:
    """Write the model file `out` and its card, and return its scores on the validation photos."""
    from detector.training.build import build_model  # PyTorch takes seconds to import.

    sources = sources_of(dataset)
    subject = Subject.of(label, [photo for source in sources for photo in source.photos])
    with workspace(work_folder(out), subject, sources, steps) as work:
        log.info("learning %s, of the classes %s", " and ".join(dataset.classes), listed(dataset.present))
        for split, counts in dataset.counts().items():
            log.info("%s: %d photos, %d objects", split, counts["photos"], counts["objects"])
        log.info("the network will take %d steps; if this is cut short, the same command resumes", steps)
        model = build_model(subject, sources, steps, work)
        model = calibrated(model, validate(model, dataset.validation, search))
        scores = validate(model, dataset.validation, search).summary()
        with whole_file(card_file(out)) as card:
            card.write(card_text(out.name, subject, dataset, steps, scores).encode(errors="replace"))
            write_model(out, model)
    if scores.ap < _POOR_AP:
        log.warning("an AP of %.2f is poor: label more photos, and every object in each, or raise --steps", scores.ap)
    return scores


def card_file(out: Path) -> Path:
    return out.with_suffix(CARD_SUFFIX)


def work_folder(out: Path) -> Path:
    return out.with_suffix(".training")


def sources_of(dataset: Dataset) -> list[Source]:
    """A set counts by the square root of its size, so that a few photos of one's own site matter beside a large set."""
    sets = [part.training for part in dataset.parts if part.training]
    return [
        Source(photos, math.sqrt(sum(len(photo.boxes) > 0 for photo in photos)), math.sqrt(len(photos)))
        for photos in sets
    ]
