from pathlib import Path

import numpy as np
import pytest

from detector.training.network.pyramids import open_pyramids
from detector.training.sources import Photo, as_boxes


def photo(width, height, size):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return Photo(Path(), as_boxes([[0, 0, size, size]]), as_boxes([]), decode=lambda _: pixels)


def test_pyramids_keep_each_photos_pixels(tmp_path):
    photos = [photo(401, 301, 100), photo(1, 1, 0), photo(90, 51, 30)]
    first, dot, last = open_pyramids(photos, tmp_path / "pyramids")
    assert [level.shape[1] for level in first.levels] == [401, 200, 100, 50]
    assert dot.levels[0].shape == (2, 2, 3)
    assert np.array_equal(last.levels[0], photos[2].read())


@pytest.mark.parametrize(("size", "width"), [(0, 720), (900, 416), (400, 560), (200, 720), (96, 1000), (30, 2000)])
def test_a_large_photo_shrinks_as_far_as_its_objects_allow(tmp_path, size, width):
    (pyramid,) = open_pyramids([photo(2000, 500, size)], tmp_path / "pyramids")
    assert (pyramid.width, pyramid.levels[0].shape[1]) == (2000, width)
