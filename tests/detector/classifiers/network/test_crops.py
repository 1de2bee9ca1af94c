import cv2
import numpy as np
import pytest

from detector.classifiers.network.crops import Framing, plan_crops, survey_crops
from detector.classifiers.network.render import GREY, render
from detector.frame import Frame

FRAMING = Framing(64.0, 48.0, 120.0, 2.0, 0.5, 0.75, 0.3, 0.6, 45.0, 1e5)
NONE = np.empty((0, 5))


def plan(rows, budget=1e9, opening=NONE):
    windows = np.array([[x, y, np.log(size)] for x, y, size in rows], np.float32).reshape(-1, 3)
    return plan_crops(windows, opening, FRAMING, 1000, 800, budget)


def pixels(crops):
    return ((crops[:, 2] - crops[:, 0]) * (crops[:, 3] - crops[:, 1]) * crops[:, 4] ** 2).sum()


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ([], 0),
        ([(200, 200, 100), (240, 210, 110), (280, 200, 95)], 1),
        ([(200, 200, 100), (700, 200, 100)], 2),
        ([(400, 400, 60), (400, 400, 400)], 2),
    ],
)
def test_neighbours_of_one_size_share_a_crop(rows, count):
    crops, shown = plan(rows)
    assert len(crops) == count
    assert shown.all()


@pytest.mark.parametrize("seed", range(10))
def test_the_plan_keeps_its_budget_and_shows_what_it_claims(seed):
    rows = np.random.default_rng(seed).uniform([100, 130, 50], [900, 670, 200], (80, 3))
    crops, shown = plan(rows, budget=60_000)
    assert shown[0] and not shown.all()
    assert 50_000 < pixels(crops) <= 60_001
    for x, y, size in rows[shown]:
        centre, reach = np.array([x, y]), np.array([0.3, 0.6]) * size - 0.01
        inside = (crops[:, :2] <= centre - reach).all(axis=1) & (crops[:, 2:4] >= centre + reach).all(axis=1)
        assert (inside & (size * crops[:, 4] > 47.9) & (size * crops[:, 4] < 120.1)).any()


def test_a_survey_halves_and_serves_the_windows_that_suit_it():
    survey = survey_crops(Frame(np.zeros((800, 1000, 3), np.uint8)), 128_000)
    assert survey[:, 4] == pytest.approx([0.4, 0.2, 0.1])
    assert len(plan([(500, 400, 200)], opening=survey)[0]) == 3


@pytest.mark.parametrize("zoom", [0.2, 0.45, 0.8, 1.0, 2.3])
def test_a_rendered_crop_matches_opencv(zoom):
    coarse = np.random.default_rng(0).integers(20, 235, (8, 10, 3), np.uint8)
    rgb, strip = cv2.resize(coarse, (601, 483), interpolation=cv2.INTER_CUBIC), np.zeros((64, 96, 4), np.uint8)
    render(Frame(rgb), 30.5, 20.25, zoom, strip, 8, 80)
    step = 1 / zoom
    to_source = np.array([[step, 0, 30 + step / 2], [0, step, 19.75 + step / 2]])
    expected = cv2.warpAffine(rgb, to_source, (72, 64), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    assert np.abs(strip[:, 8:80, :3].astype(int) - expected).mean() < 1.5 + step / 2
    assert not strip[:, :8].any() and not strip[:, 80:].any()


@pytest.mark.parametrize("size", [(1, 1), (10, 7)])
def test_only_the_frame_is_drawn(size):
    strip = np.full((32, 32, 4), GREY, np.uint8)
    render(Frame(np.full((*size, 3), 250, np.uint8)), -3, -2, 2.0, strip, 0, 32)
    expected = np.zeros((32, 32), bool)
    expected[4 : 4 + 2 * size[0], 6 : 6 + 2 * size[1]] = True
    np.testing.assert_array_equal(strip[..., 1] > 245, expected)
