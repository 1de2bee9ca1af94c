import cv2
import numpy as np
import pytest

from detector.boxes import overlaps
from detector.catalog import load_model_file
from detector.classifiers.covariance.manifold import pack
from detector.frame import Frame
from detector.measure import Detector
from detector.modelfile import write_model
from detector.options import SearchOptions
from detector.training.cascade import Example
from detector.training.covariance.__main__ import Recipe, train
from detector.training.covariance.boosting import karcher_mean
from detector.training.sources import Photo, as_boxes
from tests.detector.training.test_cascade import picture

RECIPE = Recipe(rounds=(32, 48), negatives_per_round=500, pool=20)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, rng, examples = tmp_path_factory.mktemp("ellipses"), np.random.default_rng(0), []
    for index in range(40):
        rgb, boxes = picture(rng)
        cv2.imwrite(str(folder / f"{index}.png"), rgb)
        examples.append(Example(Photo(folder / f"{index}.png", boxes, as_boxes([])), np.array([12])))
    return train(examples, RECIPE, folder / "work", 0), examples, folder


def test_a_trained_cascade_finds_fresh_objects_through_its_model_file(trained, tmp_path):
    write_model(tmp_path / "ellipse.npz", trained[0])
    detector = Detector(load_model_file(tmp_path / "ellipse.npz"), SearchOptions("sliding", min_height=56), False)
    rng, hits = np.random.default_rng(1), 0
    for _ in range(10):
        rgb, boxes = picture(rng)
        best = detector.measure(Frame(rgb), rng).likelihood.boxes()[:1]
        hits += (overlaps(best, boxes.astype(float))[0] > 0.5).sum()
    assert hits >= 9


def test_a_resumed_run_keeps_its_samples_and_gives_the_same_model(trained):
    model, examples, folder = trained
    (folder / "work" / "negatives-1.npz").unlink()
    written = (folder / "work" / "positives.npz").stat().st_mtime_ns
    resumed = train(examples, RECIPE, folder / "work", 0)
    assert (folder / "work" / "positives.npz").stat().st_mtime_ns == written
    for name, array in model.arrays.items():
        np.testing.assert_allclose(resumed.arrays[name], array, atol=1e-4)


def test_the_mean_of_diagonal_covariances_is_geometric():
    diagonals = np.exp(np.random.default_rng(0).normal(0, 1, (50, 8)))
    descriptors = np.ascontiguousarray(pack(diagonals[:, None] * np.eye(8)).T, np.float32)
    expected = np.diag(np.exp(np.log(diagonals).mean(axis=0)))
    np.testing.assert_allclose(karcher_mean(descriptors), expected, atol=0.01)
