import numpy as np
import pytest

from detector.classifiers.network.sightings import objects_among, sightings_in

CROP = np.array([[0.0, 0, 200, 200, 1]])


def sightings(box, count, score=0.8):
    return np.array([[*np.add(box, 0.2 * index), score, 1] for index in range(count)]).reshape(-1, 6)


def one_cell(distances):
    cells = np.full((12, 16, 5), -9, np.float32)
    cells[5, 11] = 0, *distances
    return sightings_in(cells, np.array([[0.0, 64, 0, 0, 1], [64, 128, 300, 100, 0.5]]), 1000, 1000)


def test_a_cell_is_placed_in_the_frame_by_its_own_crop():
    assert one_cell((10, 30, 14, 34))[0] == pytest.approx([336, 128, 384, 256, 0.5, 1])


def test_a_box_that_a_seam_cuts_counts_for_less():
    assert one_cell((10, 44, 14, 34))[0, 4] < 0.4


def test_no_sightings_are_no_objects():
    assert objects_among(sightings([0, 0, 1, 1], 0), CROP)[0].shape == (0, 4)


def test_neighbours_stay_apart_and_agreement_raises_the_score():
    left, right = [50, 50, 80, 120], [72, 50, 102, 120]
    boxes, scores = objects_among(np.vstack([sightings(left, 9, 0.81), sightings(right, 2)]), CROP)
    np.testing.assert_allclose(boxes, [left, right], atol=1)
    assert scores == pytest.approx([0.79, 0.44], abs=0.01)


def test_a_crop_that_should_have_seen_an_object_lowers_its_score():
    seen = sightings([50, 50, 80, 120], 6)
    elsewhere, same_place = np.vstack([CROP, [300, 0, 500, 200, 1]]), np.vstack([CROP, CROP])
    assert objects_among(seen, CROP)[1] == objects_among(seen, elsewhere)[1] > objects_among(seen, same_place)[1]
