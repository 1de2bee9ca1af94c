"""The short cascade that steers the particles for a network, and the false alarms that it will send there."""

from collections.abc import Sequence

import numpy as np

from detector.arrays import Floats, Ints
from detector.classifiers.cascade import Trees
from detector.frame import Frame
from detector.training.boxes import sizes
from detector.training.cascade import Example, Recipe, false_alarms, train_cascade
from detector.training.network.album import Picture
from detector.training.sources import Photo, as_boxes
from detector.training.subject import Source, Subject

_SMALLEST = 40
_MOST_NEGATIVES, _NEGATIVES_PER_PHOTO = 40_000, 100  # in each round
_STEERING_TREES = 128  # the rest would cost more than they tell the network
_DECOYS = 6  # in each photo


def train_steering(subject: Subject, albums: Sequence[tuple[Source, list[Picture]]]) -> Trees:
    photos = [(picture.reduced(), source.copies) for source, album in albums for picture in album]
    examples = [Example(photo, _copies(photo, subject.aspect, most)) for photo, most in photos]
    if sum(example.copies.any() for example in examples) < sum(len(photo.boxes) > 0 for photo, _ in photos) / 8 + 1:
        # Nearly all are small or oddly shaped, so there is nothing better to learn from.
        examples = [Example(photo, np.full(len(photo.boxes), most)) for photo, most in photos]
    trained = train_cascade(examples, _recipe(subject, len(photos)), np.random.default_rng(0))
    return trained.cascade(0.85, 0.01).first(_STEERING_TREES)


def decoys_in(picture: Picture, subject: Subject, trees: Trees, rng: np.random.Generator) -> Floats:
    """The cascade's best false alarms: what the network will be asked about."""
    if not picture.photo.complete:
        return as_boxes([])
    frame = Frame(picture.levels[0])
    alarms = false_alarms(frame, frame.width / picture.width, picture.photo, trees, _recipe(subject, 1), rng)
    return as_boxes(alarms.boxes[:_DECOYS])


def _recipe(subject: Subject, photo_count: int) -> Recipe:
    return Recipe(
        subject.template,
        subject.profile,
        rounds=(32, 128, 256),
        jitter=(0.03, 0.035, 0.06),
        negatives_per_round=min(_MOST_NEGATIVES, _NEGATIVES_PER_PHOTO * photo_count),
        max_negative_iou=0.15,
        shrinkage=0.8,
    )


def _copies(photo: Photo, aspect: float, most: int) -> Ints:
    """Mostly those that show whole, as distant objects do: the network's own survey finds the stubby close-ups."""
    width, height = (photo.boxes[:, 2:] - photo.boxes[:, :2]).T
    stubbiness = (width / height / aspect) ** (1 if aspect < 1 else -1)
    return np.select([sizes(photo.boxes) < _SMALLEST, stubbiness < 1.27, stubbiness < 1.95], [0, most, most // 4], 0)
