import numpy as np
import pytest

from detector.classifiers.network.exposure import lift_shadows
from detector.classifiers.network.second_looks import discount_oddities, look_again
from detector.frame import Frame
from detector.training.person import PERSON

NEAR, ALIKE, TINY, HEAD = [100, 100, 180, 300], [400, 100, 480, 300], [300, 280, 310, 305], [100, 100, 180, 260]


class Sees:
    def __init__(self, boxes, scores):
        self.answer = np.array(boxes, float).reshape(-1, 4), np.array(scores, float)

    def look(self, frame, crops, mirrored):
        return self.answer


@pytest.mark.parametrize(("seen", "again", "wanted"), [([], [], 0.2), ([ALIKE], [0.6], 0.5), ([TINY], [0.9], 0.2)])
def test_a_doubtful_box_is_averaged_with_its_second_look_and_a_sure_one_is_left(seen, again, wanted):
    frame, boxes = Frame(np.zeros((480, 640, 3), np.uint8)), np.array([NEAR, ALIKE], float)
    found, scores = look_again(Sees(seen, again), frame, boxes, np.array([0.9, 0.4]), PERSON.framing, 1e6)
    assert scores == pytest.approx([0.9, wanted])
    np.testing.assert_allclose(found, boxes)


def test_only_a_doubtful_box_loses_for_its_size_or_for_being_a_part():
    boxes = np.array([NEAR, ALIKE, TINY, HEAD, TINY], float)
    scores = np.array([0.9, 0.3, 0.3, 0.3, 0.9])
    near, alike, tiny, head = discount_oddities(boxes[:4], scores[:4]) / scores[:4]
    assert alike == pytest.approx(near)
    assert max(tiny, head) < 0.7 * near
    assert discount_oddities(boxes, scores)[4] / 0.9 == pytest.approx(near)


@pytest.mark.parametrize(("grey", "lifted"), [(0, 0), (6, 39), (40, 80), (80, 80), (200, 200)])
def test_only_a_dark_crop_of_a_strip_is_lifted(grey, lifted):
    strip = np.full((16, 32, 3), grey, np.uint8)
    lift_shadows(strip[:, 8:16])
    assert strip[:, 8:16] == pytest.approx(lifted, abs=1)
    assert (strip[:, 16:] == grey).all()
