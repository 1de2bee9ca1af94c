from dataclasses import replace

import cv2
import numpy as np
import pytest

from detector.catalog import MODELS_DIR, load_model, load_model_file
from detector.classifiers.cascade import REJECTED
from detector.classifiers.covariance.pyramid import Pyramid
from detector.evaluation.labelled import read_set
from detector.evaluation.scores import score
from detector.frame import Frame
from detector.modelfile import ModelError, read_model, write_model
from detector.options import SearchOptions
from detector.search.lattice import lattice_for
from detector.training.covariance.boosting import running_sums
from detector.training.covariance.samples import Samples
from tests.detector.classifiers.test_models import DATA, in_still, in_video, needs_data
from tracking.pipeline import Footage, Pipeline


@pytest.fixture(scope="module")
def model():
    return load_model("covariance")


@pytest.fixture(scope="module")
def lenient(model):
    """The same learners, rejecting nothing."""
    return replace(model.learners, floors=np.full_like(model.learners.floors, -1e6))


def blotches(width, height):
    rng = np.random.default_rng(0)
    rgb = cv2.resize(rng.integers(0, 200, (height // 9 + 1, width // 7 + 1, 3), np.uint8), (width, height))
    return Frame(rgb + rng.integers(0, 8, rgb.shape, np.uint8))


def some_windows(frame, min_size, profile, count):
    """From every level, nudged off the ties that rounding to cells would have."""
    lattice, rng = lattice_for(frame.width, frame.height, min_size, profile), np.random.default_rng(0)
    levels = [rng.permutation(lattice.windows(level, 0, 10**6))[:count] for level in range(len(lattice.levels))]
    return rng.permutation(np.concatenate(levels)) + np.float32([0.137, 0.291, 0.003])


def test_no_windows_give_no_responses(model):
    response, scores = model.prepare(blotches(200, 200), 96).respond(np.empty((0, 3), np.float32))
    assert response.shape == scores.shape == (0,)


def test_detection_scores_a_window_as_training_does(model, lenient):
    frame = blotches(331, 263)
    windows = some_windows(frame, 30, model.profile, 20)
    expected = running_sums(lenient, Samples.join(Samples.cut(frame, windows)))[-1]
    np.testing.assert_allclose(lenient.respond(Pyramid(frame, 30), windows).score, expected, atol=0.02)


def test_the_response_is_the_share_of_layers_passed(model, lenient):
    frame = blotches(400, 300)
    windows = some_windows(frame, 48, model.profile, 300)
    sums = running_sums(lenient, Samples.join(Samples.cut(frame, windows)))
    floors = np.quantile(sums, np.linspace(0.05, 0.8, len(sums)), axis=1).diagonal().astype(np.float32)
    is_clear = (abs(sums - floors[:, None]) > 0.005).all(axis=0)
    passed = np.cumprod(sums >= floors[:, None], axis=0).mean(axis=0)[is_clear]
    response, scores = replace(lenient, floors=floors).respond(Pyramid(frame, 48), windows)
    assert len(windows) > 1024 and len(set(passed)) > len(sums) / 2 and passed.max() == 1
    np.testing.assert_allclose(response[is_clear], passed, atol=1e-6)
    np.testing.assert_allclose(scores[is_clear], np.where(passed == 1, sums[-1, is_clear], REJECTED), atol=0.02)


def test_a_picture_held_in_strips_gives_the_same_scores_in_less_memory(model, lenient):
    frame = blotches(300, 1500)
    windows = some_windows(frame, 48, model.profile, 100)
    whole, in_strips = Pyramid(frame, 48), Pyramid(frame, 48, most_entries=1)
    assert in_strips.integrals.nbytes < whole.integrals.nbytes / 3
    for part in np.array_split(windows, 2):
        errors = abs(lenient.respond(in_strips, part).score - lenient.respond(whole, part).score)
        assert (errors < 1e-4).mean() > 0.99  # now and then an edge rounds to the other cell
        assert errors.max() < 0.2


def test_small_people_at_4k_need_bounded_memory():
    assert Pyramid(Frame(np.zeros((2160, 3840, 3), np.uint8)), 16).integrals.nbytes < 200 << 20


def test_contrast_hardly_matters(model, lenient):
    frame = Frame(np.random.default_rng(0).integers(0, 128, (200, 200, 3), np.uint8))
    windows = some_windows(frame, 48, model.profile, 20)
    windows = windows[windows[:, 2] < np.log(96)]
    dull, vivid = (lenient.respond(Pyramid(each, 48), windows).score for each in (frame, Frame(frame.rgb * 2)))
    assert abs(dull - vivid).mean() < 0.25 * dull.std()


@pytest.mark.parametrize("size", [(1, 1), (5, 700), (700, 5), (130, 40)])
def test_windows_anywhere_read_within_the_picture(lenient, size):
    windows = np.float32([[-1e6, -1e6, 4.6], [1e6, 1e6, 4.6], [3, 3, -5], [3, 3, 20], [np.nan, 3, 4.6]])
    assert np.isfinite(lenient.respond(Pyramid(blotches(*size), 12), windows).score).all()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_holds_nobody(level):
    assert len(in_still(np.full((240, 320, 3), level, np.uint8), "covariance", search="sliding")) == 0


def test_the_default_min_height_is_the_window_s_even_at_1080p():
    frame = Frame(np.zeros((1080, 1920, 3), np.uint8))
    counts = [
        Pipeline([load_model("covariance")], SearchOptions(min_height=height), Footage.STILL).update(frame, 0).windows
        for height in (None, 96)
    ]
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(
    ("name", "spoil", "complaint"),
    [
        ("biases", lambda array: array[:-1], "a multiple of 16"),
        ("floors", lambda array: array[:-1], "'floors'"),
        ("weights", lambda array: array[:, :-1], "'weights'"),
        ("weights", lambda array: array * np.nan, "finite"),
        ("regions", lambda array: array * 3, "outside the window"),
        ("means", lambda array: -array, "positive definite"),
        ("calibration", lambda array: array[:1], "calibration"),
        ("calibration", lambda array: array * np.nan, "calibration"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, name, spoil, complaint):
    good = read_model(MODELS_DIR / "covariance.npz")
    write_model(tmp_path / "bad.npz", good._replace(arrays={**good.arrays, name: spoil(good.arrays[name])}))
    with pytest.raises(ModelError, match=rf"bad\.npz.*{complaint}"):
        load_model_file(tmp_path / "bad.npz")


@needs_data
@pytest.mark.parametrize(("search", "floor"), [("particles", 0.8), ("sliding", 0.82)])
def test_accuracy_on_stills(search, floor):
    labelled = read_set(DATA / "inria-test")
    photos = (cv2.imread(str(frame.path), cv2.IMREAD_COLOR_RGB) for frame in labelled.frames)
    assert score(labelled, (in_still(rgb, "covariance", search=search) for rgb in photos)).ap > floor


@needs_data
def test_accuracy_on_video():
    labelled = read_set(DATA / "tud-campus")
    assert score(labelled, in_video(labelled.video, "covariance")).ap > 0.55
