from pathlib import Path

import numpy as np
import pytest

from detector.training.network.album import open_album
from detector.training.sources import Photo, as_boxes


def photo(width, height, size):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return Photo(Path(), as_boxes([[0, 0, size, size]]), as_boxes([]), decode=lambda _: pixels)


def test_an_album_keeps_each_photos_pixels(tmp_path):
    photos = [photo(401, 301, 100), photo(1, 1, 0), photo(90, 51, 30)]
    first, dot, last = open_album(photos, tmp_path / "album")
    assert [level.shape[1] for level in first.levels] == [401, 200, 100, 50]
    assert dot.levels[0].shape == (2, 2, 3)
    assert np.array_equal(last.levels[0], photos[2].read())


@pytest.mark.parametrize(("size", "width"), [(0, 352), (400, 560), (200, 720), (96, 1000), (30, 2000)])
def test_a_large_photo_shrinks_as_far_as_its_objects_allow(tmp_path, size, width):
    (picture,) = open_album([photo(2000, 500, size)], tmp_path / "album")
    reduced = picture.reduced()
    assert (picture.width, reduced.read().shape[1]) == (2000, width)
    np.testing.assert_allclose(reduced.boxes, picture.photo.boxes * width / 2000, rtol=1e-5)
