import dataclasses

import cv2
import numpy as np
import pytest

from detector.catalog import load_model
from detector.classifiers.hog import pyramid as hog_pyramid
from detector.classifiers.hog.blocks import FEATURES, UNIT, fill_blocks
from detector.classifiers.hog.pyramid import Pyramid
from detector.frame import Frame
from detector.measure import Detector
from detector.options import SearchOptions
from detector.search.lattice import lattice_for
from tests.app.support.media import PERSON_HEIGHT, PERSON_TOP, PERSON_X, WIDTH, scene

HOG = load_model("hog")


@pytest.fixture(scope="module")
def opencv():
    descriptor = cv2.HOGDescriptor()
    descriptor.setSVMDetector(descriptor.getDefaultPeopleDetector())
    return descriptor


def texture(width, height):
    """Edges in every direction and colour, at several scales."""
    rng = np.random.default_rng(0)
    layers = [cv2.resize(rng.random((height // n + 2, width // n + 2, 3)), (width, height)) for n in (2, 7, 23)]
    return (85 * sum(layers)).astype(np.uint8)


def blocks_of(rgb, left, top, zoom=1.0, shape=(15, 7)):
    blocks = np.empty((*shape, FEATURES), np.int16)
    fill_blocks(np.broadcast_to(rgb, rgb.shape), float(left), float(top), zoom, blocks)
    return blocks / UNIT


def descriptor_of(*arguments):
    return blocks_of(*arguments).swapaxes(0, 1).ravel()


def all_windows(lattice):
    return np.concatenate([lattice.windows(level, 0, 10_000) for level in range(len(lattice.levels))])


def pyramid_of(rgb, min_size=96.0, **changes):
    lattice = lattice_for(rgb.shape[1], rgb.shape[0], min_size, HOG.profile.model_copy(update=changes))
    return Pyramid(rgb, lattice), all_windows(lattice)


def detect(frame, search="particles", min_height=96):
    detector = Detector(HOG, SearchOptions(search, min_height=min_height), is_video=False)
    return detector.measure(frame, np.random.default_rng(0)).likelihood


@pytest.mark.parametrize("corner", [(0, 0), (13, 21), (-16, -16), (112, 88)])
def test_the_descriptor_is_opencvs_even_over_the_edges(opencv, corner):
    rgb = texture(160, 200)
    expected = opencv.compute(rgb, (8, 8), (16, 16), [corner])
    np.testing.assert_allclose(descriptor_of(rgb, *corner), expected, atol=2e-3)


@pytest.mark.parametrize("zoom", [0.5, 1.25, 2.5])
def test_zooming_is_bilinear_resizing(opencv, zoom):
    rgb = texture(400, 400)
    expected = opencv.compute(cv2.resize(rgb, None, fx=1 / zoom, fy=1 / zoom), (8, 8), (0, 0), [(8, 16)])
    # OpenCV rounds the resized picture to bytes.
    assert np.corrcoef(descriptor_of(rgb, 8 * zoom, 16 * zoom, zoom), expected)[0, 1] > 0.99


def test_strips_join_without_a_seam():
    rgb = texture(900, 40)
    whole = blocks_of(rgb, 0, 0, shape=(3, 100))
    singly = np.concatenate([blocks_of(rgb, 8 * column, 0, shape=(3, 1)) for column in range(100)], axis=1)
    np.testing.assert_allclose(whole, singly, atol=1.5 / UNIT)


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (70, 140)])
def test_a_flat_picture_has_no_features(size):
    assert blocks_of(np.full((*size, 3), 200, np.uint8), -40, -40, 1.3).max() < 0.01


@pytest.mark.parametrize("stride_px", [4, 8, 12, 16])
def test_margins_are_opencvs(opencv, stride_px):
    rgb = texture(150, 170)
    pyramid, windows = pyramid_of(rgb, stride=stride_px / 96, scale_step=2)
    corners = np.rint(windows[:, :2] - [32, 64]).astype(int)
    descriptors = opencv.compute(rgb, (8, 8), (16, 16), corners.tolist()).reshape(len(windows), -1)
    svm = opencv.getDefaultPeopleDetector().ravel()
    np.testing.assert_allclose(pyramid.margins(windows, HOG.svm), descriptors @ svm[:-1] + svm[-1], atol=0.01)


def test_no_sum_can_overflow():
    weights = HOG.svm.weights.reshape(15, -1)[:, : 7 * FEATURES].reshape(-1, FEATURES).astype(float)
    assert 1.01 * UNIT * np.linalg.norm(weights, axis=1).sum() < 2**31


@pytest.mark.parametrize("stride_px", [8, 12, 9.7])
def test_windows_score_the_same_off_the_lattice(stride_px):
    rgb = texture(200, 180)
    pyramid, windows = pyramid_of(rgb, 80.0, stride=stride_px / 96, scale_step=1.3)
    stranger = pyramid_of(rgb, 101.0)[0]
    np.testing.assert_allclose(stranger.margins(windows, HOG.svm), pyramid.margins(windows, HOG.svm), atol=0.02)
    assert stranger.blocks_held() == 0 < pyramid.blocks_held()


def test_windows_far_outside_the_picture_are_harmless():
    windows = np.array([[-1e6, 50, 5], [1e9, 1e9, 5], [50, 50, 20], [50, 50, -5]], np.float32)
    assert (pyramid_of(texture(100, 140))[0].margins(windows, HOG.svm) < 0).all()


def test_only_the_blocks_under_a_window_are_computed():
    pyramid, windows = pyramid_of(texture(320, 240))
    pyramid.margins(windows[[100, 100]], HOG.svm)
    assert pyramid.blocks_held() == 7 * 15
    pyramid.margins(windows[101:102], HOG.svm)
    assert pyramid.blocks_held() == 8 * 15


@pytest.mark.parametrize("capacity", [1, 10**6])
def test_margins_do_not_depend_on_order_or_on_room_in_the_store(monkeypatch, capacity):
    rgb = texture(260, 220)
    pyramid, windows = pyramid_of(rgb)
    expected = pyramid.margins(windows, HOG.svm)
    monkeypatch.setattr(hog_pyramid, "_CAPACITY", capacity)
    monkeypatch.setattr(hog_pyramid, "_grids_for", hog_pyramid._grids_for.__wrapped__)
    lazy = pyramid_of(rgb)[0]
    for batch in np.split(np.random.default_rng(0).permutation(len(windows)), [0, 1, 10, 30, 100, 400]):
        np.testing.assert_allclose(lazy.margins(windows[batch], HOG.svm), expected[batch], atol=2e-3)
    assert (lazy.blocks_held() < pyramid.blocks_held() / 2) == (capacity == 1)


def test_the_response_is_equation_3():
    model, rgb = dataclasses.replace(HOG, slope=3.0, midpoint=-0.5), scene()
    response, margins = model.prepare(Frame(rgb), 96.0).respond(pyramid_of(rgb)[1])
    np.testing.assert_allclose(response, 1 / (1 + np.exp(-3 * (margins + 0.5))), atol=1e-6)


@pytest.mark.parametrize("search", ["particles", "sliding"])
@pytest.mark.parametrize(("zoom", "min_height", "as_yuv"), [(2, 96, False), (2, 96, True), (0.75, 48, False)])
def test_finds_a_person(search, zoom, min_height, as_yuv):
    frame = Frame(cv2.resize(scene(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    modes = detect(Frame(frame.planes) if as_yuv else frame, search, min_height)
    x, y, log_size = modes.means[0]
    found = np.array([x, y, np.exp(log_size)]) * WIDTH / frame.width
    assert modes.scores[0] > 0.5
    assert (abs(found - [PERSON_X, PERSON_TOP + PERSON_HEIGHT / 2, PERSON_HEIGHT]) < [8, 10, 25]).all()


@pytest.mark.parametrize("search", ["particles", "sliding"])
@pytest.mark.parametrize("size", [(1, 1), (500, 2), (2, 500), (32, 96), (33, 97), (192, 160)])
def test_an_empty_picture_of_any_size_holds_nobody(search, size):
    assert (detect(Frame(scene(size=size, empty=True)), search).scores < 0.5).all()
