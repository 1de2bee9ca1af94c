import weakref

import cv2
import numpy as np
import pytest

from detector.classifiers.cascade import REJECTED, CascadeScan, Template, Trees
from detector.classifiers.channels import BAND, COLUMNS, FIRST_ROW, PAD, ROWS, Channels
from detector.frame import Frame
from detector.training.boosting import boost, running_sums

TEMPLATES = [Template(32, 16, 24, 2), Template(16, 12, 12, 1)]


def texture(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 5 + 1, width // 5 + 1, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


def level_cells(channels, level):
    first, rows, columns = channels.layout.levels[level, [FIRST_ROW, ROWS, COLUMNS]].astype(int)
    return channels.cells[first : first + rows + 2 * PAD, :, : columns + 2 * PAD]


def all_channels(rgb, per_octave=1, lowest=0):
    channels = Channels(Frame(rgb), per_octave, lowest)
    channels.require(Frame(rgb), np.ones(channels.layout.rows // BAND, bool))
    return channels


def random_trees(template, rng, count=40):
    features = rng.integers(0, template.feature_count, (count, 16)).astype(np.uint16)
    thresholds, leaves = rng.integers(0, 160, (count, 16), np.uint8), rng.normal(0, 1, (count, 16)).astype(np.float32)
    return Trees(template, features, thresholds, leaves, np.full(count, -2, np.float32))


def random_windows(rng, width, height, count=300):
    return rng.uniform([-20, -20, 3.5], [width + 20, height + 20, 6.5], (count, 3)).astype(np.float32)


@pytest.mark.parametrize("orientation", range(6))
def test_stripes_vote_for_their_orientation(orientation):
    rows, columns = np.indices((64, 64))
    angle = orientation * np.pi / 6
    grey = 128 + 80 * np.sin((columns * np.cos(angle) + rows * np.sin(angle)) / 3)
    cells = level_cells(all_channels(np.dstack([grey] * 3).astype(np.uint8)), 0)[PAD + 4 : -PAD - 4]
    votes = cells[:, 4:, PAD + 4 : -PAD - 4].mean(axis=(0, 2))
    assert votes[orientation] > 10 * np.delete(votes, orientation).max()


def test_a_flat_picture_has_its_colour_and_no_gradient_even_in_the_padding():
    rgb = np.full((50, 70, 3), (140, 120, 110), np.uint8)
    y, u, v = (int(plane[0, 0]) for plane in Frame(rgb).planes)
    cells = level_cells(all_channels(rgb), 1)
    assert np.unique(cells.transpose(0, 2, 1).reshape(-1, 10), axis=0).tolist() == [
        [y, 3 * u - 256, 3 * v - 256] + [0] * 7
    ]


@pytest.mark.parametrize(("per_octave", "lowest"), [(1, 0), (2, -1), (2, 2)])
def test_bands_computed_in_any_order_equal_the_whole(per_octave, lowest):
    rgb = texture(151, 133)
    whole, lazy = all_channels(rgb, per_octave, lowest), Channels(Frame(rgb), per_octave, lowest)
    for band in np.random.default_rng(0).permutation(lazy.layout.rows // BAND):
        lazy.require(Frame(rgb), np.arange(lazy.layout.rows // BAND) == band)
    for level in range(len(whole.layout.levels)):
        np.testing.assert_array_equal(level_cells(lazy, level), level_cells(whole, level))


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("size", [(1, 1), (9, 200), (201, 7), (200, 150)])
def test_detection_and_training_see_the_same_scores(template, size):
    rng = np.random.default_rng(0)
    trees, windows = random_trees(template, rng), random_windows(rng, *size)
    response, scores = CascadeScan(Frame(texture(*size)), template, 32).respond(windows, trees)
    # One window at a time from fresh frames would show any cell that a window reads without asking for it.
    samples = np.concatenate([CascadeScan(Frame(texture(*size)), template, 32).gather(w[None]) for w in windows])
    sums = running_sums(trees, samples)
    passed = np.cumprod(sums >= -2, axis=0).sum(axis=0)
    np.testing.assert_allclose(response, passed / 40, rtol=1e-6)
    np.testing.assert_allclose(scores, np.where(passed == 40, sums[-1], REJECTED), atol=1e-4)


@pytest.mark.parametrize("zoom", [1.15, 1.41, 1.7, 2.0])
def test_approximated_scales_agree_with_a_resized_picture(zoom):
    rgb = cv2.resize(texture(50, 50), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)

    def luma(zoom):
        frame = Frame(cv2.resize(rgb, None, fx=zoom, fy=zoom))
        window = np.array([[100 * zoom, 100 * zoom, np.log(96 * zoom)]], np.float32)
        return CascadeScan(frame, TEMPLATES[0], 48).gather(window)[0, ::10]

    assert np.corrcoef(luma(1), luma(zoom))[0, 1] > 0.95


def test_boosting_learns_a_rule_that_holds_on_fresh_samples():
    rng, template = np.random.default_rng(0), Template(4, 1, 4, 1)
    samples = rng.integers(0, 256, (6000, template.feature_count), np.uint8)
    wanted = samples[:, 3].astype(int) + samples[:, 17] > samples[:, 30] + 180.0
    learnt, fresh = np.arange(6000) < 5000, np.arange(6000) >= 5000
    trees = boost(template, samples[learnt & wanted], samples[learnt & ~wanted], 40, 0.8, rng)
    assert ((running_sums(trees, samples[fresh])[-1] > 0) == wanted[fresh]).mean() > 0.93


def test_a_frame_is_freed_at_once_with_its_channels():
    frame = Frame(texture(64, 64))
    CascadeScan(frame, TEMPLATES[1], 32).gather(np.array([[32, 32, 3.6]], np.float32))
    alive = weakref.ref(frame)
    del frame
    assert alive() is None
