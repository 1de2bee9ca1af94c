"""Scores a new model on photos that it has not learnt from, and sets its operating point there."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from detector.arrays import Bytes
from detector.classifiers.network import NetworkModel
from detector.detections import Detections
from detector.evaluation.labelled import LabelledFrame, LabelledSet
from detector.evaluation.scores import Ranking, rank
from detector.modelfile import ModelFile
from detector.seam import Classifier, sigmoid
from detector.training.progress import progress
from detector.training.sources import Photo

Search = Callable[[Classifier, Iterable[Bytes]], Iterator[Detections]]
"""What the service finds in each of some photos, however weak. It lives above this package."""

_MIDPOINTS = np.linspace(0.15, 0.75, 61)
_SHARPNESS = 12.0


def validate(model: ModelFile, photos: Sequence[Photo], search: Search) -> Ranking:
    frames = [LabelledFrame(photo.path, 0, photo.boxes.astype(float), photo.ignored.astype(float)) for photo in photos]
    found = search(NetworkModel.from_file(model, 1), (photo.read() for photo in progress(photos, "validating")))
    return rank(LabelledSet("validation", model.profile.label, frames), found)


def calibrated(model: ModelFile, ranking: Ranking) -> ModelFile:
    """`model`, with the score 0.5 where its `ranking` has the best F1.

    The threshold is a soft one, so that a few photos give the middle of a gap and not its edge.
    """
    if not ranking.hits.any():
        return model
    slope, midpoint = model.arrays["calibration"]
    log_raw = np.log(midpoint) + np.log(ranking.scores / (1 - ranking.scores)) / slope
    passed = (sigmoid(_SHARPNESS * (log_raw - np.log(each))) for each in _MIDPOINTS)
    f1 = [2 * shares[ranking.hits].sum() / (shares.sum() + ranking.objects) for shares in passed]
    return model._replace(arrays={**model.arrays, "calibration": np.array([slope, _MIDPOINTS[np.argmax(f1)]])})
