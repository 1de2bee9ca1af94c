import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.boxes import distinct, overlaps, to_boxes, to_windows
from detector.detections import Detections

corner, side = st.floats(-500, 500), st.floats(1, 500)
boxes = st.lists(st.tuples(corner, corner, side, side), max_size=12).map(
    lambda rows: np.array([[x, y, x + w, y + h] for x, y, w, h in rows], float).reshape(-1, 4)
)


@given(boxes)
def test_windows_and_aspects_give_the_boxes_back(boxes):
    np.testing.assert_allclose(to_boxes(*to_windows(boxes)), boxes, atol=1e-6)


def test_falling_over_keeps_the_size():
    windows, log_aspects = to_windows(np.array([[0.0, 0, 40, 100], [0, 0, 100, 40]]))
    assert windows[0, 2] == windows[1, 2] == pytest.approx(np.log(100))
    assert log_aspects == pytest.approx([np.log(0.4), np.log(2.5)])


@pytest.mark.parametrize(
    ("other", "iou", "cover"),
    [([20, 0, 30, 10], 0, 0), ([0, 0, 10, 10], 1, 1), ([5, 0, 15, 10], 1 / 3, 0.5), ([2, 2, 7, 7], 0.25, 1)],
)
def test_overlap(other, iou, cover):
    found = overlaps(np.array([[0.0, 0, 10, 10]]), np.array([other], float))
    assert (found[0].item(), found[1].item()) == pytest.approx((iou, cover))


@given(boxes)
def test_distinct_boxes_are_apart_and_explain_the_rest(boxes):
    kept = distinct(boxes, 0.4, 0.7)
    iou, cover = overlaps(boxes, boxes[kept])
    clashes = ((iou > 0.4) | (cover > 0.7)) & (kept < np.arange(len(boxes))[:, None])
    assert np.flatnonzero(~clashes.any(axis=1)).tolist() == kept.tolist()


def test_merged_detections_are_best_first_and_trim_by_score():
    def one(score, label, track_id):
        return Detections(np.zeros((1, 4)), np.array([score]), np.array([label]), np.array([track_id]))

    merged = Detections.merge([one(0.2, "car", 1), one(0.9, "person", 2), one(0.5, "car", 3)])
    assert merged.labels.tolist() == ["person", "car", "car"]
    assert merged.above(0.5).track_ids.tolist() == [2, 3]


def test_detections_refuse_mismatched_arrays():
    with pytest.raises(ValueError, match=r"shape \(2, 4\)"):
        Detections(np.zeros((1, 4)), np.zeros(2), np.array(["a", "b"]))
