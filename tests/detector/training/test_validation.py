import numpy as np
import pytest

from detector.evaluation.scores import Ranking
from detector.modelfile import ModelFile
from detector.seam import sigmoid
from detector.training.person import PERSON
from detector.training.validation import calibrated


@pytest.mark.parametrize(
    ("raw", "hits", "least", "most"),
    [
        ([], [], 0.44, 0.44),
        ([0.4, 0.35, 0.2, 0.1], [1, 1, 0, 0], 0.22, 0.32),
        ([0.9, 0.8, 0.55, 0.5, 0.5, 0.5], [1, 1, 0, 0, 0, 0], 0.6, 0.75),
    ],
)
def test_a_half_falls_between_hits_and_false_alarms(raw, hits, least, most):
    model = ModelFile("network", PERSON.profile, {"calibration": np.array([3, 0.44])})
    ranking = Ranking(sigmoid(3 * np.log(np.array(raw) / 0.44)), np.array(hits, bool), 2, 2)
    assert least <= calibrated(model, ranking).arrays["calibration"][1] <= most
