from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.boxes import overlaps
from detector.classifiers.dpm import Dpm, brief
from detector.classifiers.dpm.cascade import OVERHANG
from detector.classifiers.dpm.floors import Sums
from detector.classifiers.dpm.pyramid import PAD
from detector.classifiers.dpm.star import Published, Stars
from detector.frame import Frame
from detector.options import SearchOptions
from detector.search.lattice import TooManyWindowsError
from tests.support.dpm_models import badge_component, badge_model, box_of, random_component, scene, texture
from tests.support.dpm_reference import component_score, features
from tracking.pipeline import Footage, Pipeline

BADGES = [(10, 20, 52), (80, 40, 75), (150, 70, 100)]
SEARCHES = ["sliding", "particles"]


def unpruned(components, small_px=0):
    model = Dpm.from_published(Published("thing", Stars.of(components, small_px), -1))
    return replace(model, profile=model.profile.model_copy(update={"threshold": -99})).plain()


def judge(model, rgb, cell_px, centres):
    """`centres` are rows and columns."""
    size = cell_px / model.profile.stride
    windows = np.array([(column * cell_px, row * cell_px, np.log(size)) for row, column in centres])
    return model.prepare(Frame(rgb), size).judge(windows)


def detect(models, rgb, **options):
    return Pipeline(models, SearchOptions(**options), Footage.STILL).update(Frame(rgb), 0).detections


def assert_finds(detections, badges, least_iou=0.7):
    """They are the best detections."""
    iou, _ = overlaps(
        detections.above(0.5).boxes_xyxy[: len(badges)], np.array([box_of(*each) for each in badges], float)
    )
    assert iou.shape == (len(badges), len(badges))
    assert iou.max(axis=0).min() > least_iou


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 9), st.sampled_from([-10, -4, 0, 7, 11]))
def test_plain_scores_match_the_definition(seed, rows, columns, step):
    rng, rgb, cell_px = np.random.default_rng(seed), texture(150, 110, seed), 8 * 2 ** (step / 10)
    components = [random_component(rng, rows, columns), random_component(rng, 4, 3)]
    coarse, fine = features(rgb, cell_px, PAD), features(rgb, cell_px / 2, PAD)
    last = np.array(coarse.shape[:2]) - 2 * PAD
    centres = [(0, 0), last, *rng.integers(0, last, (3, 2))]
    expected = [
        [
            each.biases[step >= 0]
            + component_score(each, coarse, fine, row - len(each.root) // 2, column - each.root.shape[1] // 2, PAD)
            for each in components
        ]
        for row, column in centres
    ]
    verdicts = judge(unpruned(components, small_px=8), rgb, cell_px, centres)
    assert verdicts.scores == pytest.approx(np.max(expected, axis=1), abs=0.03)


def test_a_root_may_reach_only_so_far_past_the_picture():
    model, far = unpruned([random_component(np.random.default_rng(0), 4, 4)]), 2 - OVERHANG
    centres = [(far, 5), (far - 1, 5), (5, 10 - far), (5, 11 - far), (-500, 9000)]
    assert np.isfinite(judge(model, texture(80, 80), 8, centres).scores).tolist() == [True, False, True, False, False]


def test_the_cascade_keeps_the_plain_models_objects_and_rejects_the_rest_early():
    rgb, centres = scene(BADGES), list(np.ndindex(22, 30))
    plain, cascade = (judge(model, rgb, 8 * 2**0.6, centres) for model in (badge_model().plain(), badge_model()))
    found = plain.scores > 0
    assert found.any()
    assert cascade.scores[found] == pytest.approx(plain.scores[found], abs=0.03)
    assert np.median(cascade.depths) < 3


def test_derived_floors_end_at_the_threshold_and_follow_it():
    sums = Sums.of(badge_model().stars)
    low, high = sums.floors(-1), sums.floors(0.5)
    assert (low[0, -1], high[0, -1]) == pytest.approx((-1, 0.5))
    assert (high > low).all()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("options", [{}, {"min_height": 41}, {"brief": True}])
def test_both_searches_find_objects_of_several_sizes(search, options):
    assert_finds(detect([badge_model()], scene(BADGES), search=search, **options), BADGES)
    assert not len(detect([badge_model()], scene([]), search=search, **options).above(0.5))


def test_an_object_cut_by_the_frame_is_found():
    detections = detect([badge_model()], scene([(-14, 40, 96)]), search="sliding")
    assert detections.boxes_xyxy[0] == pytest.approx([0, 40, 66, 136], abs=9)


def test_the_filter_follows_an_object():
    pipeline, ids = Pipeline([badge_model()], SearchOptions(), Footage.VIDEO), set()
    for index in range(8):
        detections = pipeline.update(Frame(scene([badge := (30 + 4 * index, 50, 70)])), index / 10).detections
        ids |= set(detections.above(0.5).track_ids)
    assert_finds(detections, [badge])
    assert len(ids) == 1


def test_particles_need_fewer_cells_and_models_share_them():
    rgb, model, held = scene(BADGES[:1], (480, 360)), badge_model(), {}
    other = replace(model, profile=model.profile.model_copy(update={"label": "other"}))
    for name, models, search in (
        ("one", [model], "sliding"),
        ("two", [model, other], "sliding"),
        ("particles", [model], "particles"),
    ):
        result = Pipeline(models, SearchOptions(search), Footage.STILL).update(frame := Frame(rgb), 0)
        assert sorted(result.detections.above(0.5).labels) == [each.profile.label for each in models]
        held[name] = model.prepare(frame, 48).pyramid.cells_held()
    assert held["one"] == held["two"] > 2.5 * held["particles"]


def test_the_regression_moves_a_box_with_its_parts():
    regression = np.zeros((4, 11))
    regression[3, -1], regression[2, 4] = 0.25, 1  # the bottom by a quarter, and the right by the second part's x
    verdicts = judge(unpruned([badge_component()._replace(regression=regression)]), scene([(40, 40, 48)]), 8, [(8, 7)])
    assert verdicts.boxes_xyxy[0] == pytest.approx([40, 40, 80 + 10, 88 + 12])


def test_the_pre_filter_rejects_windows_by_hamming_distance():
    model, rgb = unpruned([badge_component()]).screened(), scene([(40, 40, 48)], (160, 120))
    centres = [(row + 4, column + 3) for row, column in np.ndindex(7, 14)]
    cells = np.rint(255 * features(rgb, 8, 1)[1:, 1:]).reshape(16, -1)
    y1, x1, y2, x2, bits = model.cascade.tests[0].T
    distances = np.array(
        [
            ((cells[r - 3 + y1, (c - 2) * 32 + x1] > cells[r - 3 + y2, (c - 2) * 32 + x2]) != bits).sum()
            for r, c in centres
        ]
    )
    clear, passed = abs(distances - brief.MAX_DISTANCE) > 1, judge(model, rgb, 8, centres).depths > 0
    assert 0 < passed.mean() < 1
    np.testing.assert_array_equal(passed[clear], (distances <= brief.MAX_DISTANCE)[clear])


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 3), (37, 37), (41, 900)])
@pytest.mark.parametrize("min_height", [None, 12])
def test_tiny_and_thin_pictures_hold_nothing(search, size, min_height):
    assert not len(detect([badge_model()], texture(*size), search=search, min_height=min_height).above(0.9))


def test_too_fine_a_pyramid_is_refused():
    with pytest.raises(TooManyWindowsError, match="raise the min height"):
        detect([badge_model()], np.zeros((2160, 3840, 3), np.uint8), min_height=12)
