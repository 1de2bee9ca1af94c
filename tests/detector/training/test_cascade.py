from dataclasses import replace

import cv2
import numpy as np

from detector.boxes import overlaps
from detector.catalog import load_model_file
from detector.frame import Frame
from detector.measure import Detector
from detector.modelfile import write_model
from detector.options import SearchOptions
from detector.training.cascade import Example, train_cascade
from detector.training.fpdw import RECIPE, pack
from detector.training.sources import Photo, as_boxes


def picture(rng):
    """A dark ellipse on a blotchy ground, and its box."""
    rgb = cv2.resize(rng.integers(90, 256, (12, 16, 3), np.uint8), (240, 180), interpolation=cv2.INTER_CUBIC)
    x, y, reach = int(rng.integers(40, 200)), int(rng.integers(60, 120)), int(rng.integers(30, 55))
    cv2.ellipse(rgb, (x, y), (round(0.41 * reach), reach), 0, 0, 360, (30, 30, 40), -1)
    return rgb, as_boxes([(x - 0.41 * reach, y - reach, x + 0.41 * reach, y + reach)])


def test_a_trained_cascade_finds_fresh_objects_through_its_model_file(tmp_path):
    rng, examples = np.random.default_rng(0), []
    for index in range(40):
        rgb, boxes = picture(rng)
        cv2.imwrite(str(tmp_path / f"{index}.png"), rgb)
        examples.append(Example(Photo(tmp_path / f"{index}.png", boxes, as_boxes([])), np.array([12])))
    trained = train_cascade(examples, replace(RECIPE, rounds=(4, 16), negatives_per_round=600), rng)
    write_model(tmp_path / "ellipse.npz", pack(trained))
    detector, hits = Detector(load_model_file(tmp_path / "ellipse.npz"), SearchOptions(min_height=48), False), 0
    for _ in range(10):
        rgb, boxes = picture(rng)
        best = detector.measure(Frame(rgb), rng).likelihood.boxes()[:1]
        hits += (overlaps(best, boxes.astype(float))[0] > 0.5).sum()
    assert hits >= 9
