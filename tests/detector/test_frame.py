import numpy as np
import pytest

from detector.frame import Frame


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (33, 17), (48, 64)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (220, 120, 30)])
def test_colours_survive_the_planes_at_any_size(size, colour):
    rgb = np.full((*size, 3), colour, np.uint8)
    back = Frame(Frame(rgb).planes)
    assert (back.height, back.width) == size
    np.testing.assert_allclose(back.rgb, rgb, atol=2)


def test_an_octave_averages_squares_and_rounds_its_size_up():
    rgb = np.zeros((10, 21, 3), np.uint8)
    rgb[:, ::2] = 255
    luma = Frame(rgb).plane(0, 2)
    assert luma.shape == (3, 6)
    np.testing.assert_allclose(luma[:, :5], (16 + 235) / 2, atol=1)


def test_shared_work_is_done_once():
    frame, calls = Frame(np.zeros((2, 2, 3), np.uint8)), []
    assert frame.shared("key", lambda: calls.append(1) or "value") == frame.shared("key", list) == "value"
    assert calls == [1]
