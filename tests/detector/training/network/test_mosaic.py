from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest

from detector.training.network import views
from detector.training.network.contract import GREY, STRIDE
from detector.training.network.degrade import degrade
from detector.training.network.figures import Workers
from detector.training.network.furniture import add_plant
from detector.training.network.lessons import JUDGING, STEERING
from detector.training.network.mosaic import HEIGHT, WIDTH, Mosaics, partition
from detector.training.network.pyramids import Pyramid
from detector.training.network.sampler import Sampler
from detector.training.network.views import View, map_boxes
from detector.training.person import PERSON
from detector.training.sources import Photo, as_boxes
from detector.training.subject import Source


def pyramid() -> Pyramid:
    """A white ellipse, labelled as a person, on black."""
    pixels = np.zeros((300, 400, 3), np.uint8)
    cv2.ellipse(pixels, (200, 150), (30, 70), 0, 0, 360, (255, 255, 255), -1)
    photo = Photo(Path(), as_boxes([[170, 80, 231, 221]]), as_boxes([]))
    return Pyramid(photo, 400, 300, [pixels, np.asarray(cv2.resize(pixels, (200, 150)), np.uint8)])


def mosaics(seed: int = 0, lesson=JUDGING) -> Mosaics:
    return Mosaics(Sampler([(Source([], 1, 1), [pyramid()])], PERSON, lesson), seed)


def view(zoom: float, left: float, top: float) -> View:
    return View(pyramid(), zoom * np.eye(2, dtype=np.float32), np.array([-left, -top], np.float32), 128, 160)


@pytest.fixture
def undegraded(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(views, "degrade", lambda pixels, _: pixels)


@pytest.mark.parametrize("least", [(56, 80), (80, 48)])
def test_crops_cover_the_canvas_once(least: tuple[int, int]) -> None:
    covered = np.zeros((HEIGHT, WIDTH), int)
    for seed in range(20):
        for left, top, width, height in partition((0, 0, WIDTH, HEIGHT), least, Random(seed)):
            assert width >= least[0] and height >= least[1]
            assert left % STRIDE == top % STRIDE == 0
            covered[top : top + height, left : left + width] += 1
    assert (covered == 20).all()


def test_a_quarter_turn_swaps_a_boxs_sides() -> None:
    turn = np.array([[0, -1], [1, 0]], np.float32)
    assert map_boxes(as_boxes([[-1, -3, 1, 3]]), turn, np.zeros(2, np.float32)).tolist() == [[-3, -1, 3, 1]]


@pytest.mark.usefixtures("undegraded")
@pytest.mark.parametrize("lesson", [JUDGING, STEERING])
def test_labels_stay_on_the_pixels_through_every_pose(lesson) -> None:
    batch, errors = mosaics(lesson=lesson).batch(16), []
    for tile in batch.tiles:
        crop = batch.canvases[tile.canvas, tile.top :, tile.left :][: tile.view.height, : tile.view.width]
        for box in tile.view.labels(0, 0, lesson.sizes).objects:
            rows, columns = np.nonzero(crop[..., 0] > 127)
            errors.append(np.abs(box - (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)).max())
    assert len(errors) > 30
    assert np.percentile(errors, 90) < 2


@pytest.mark.usefixtures("undegraded")
@pytest.mark.parametrize("lesson", [JUDGING, STEERING])
def test_every_pasted_person_is_labelled_where_it_shows(lesson, monkeypatch) -> None:
    monkeypatch.setattr(Workers, "scrap_share", 0)
    empty = Pyramid(Photo(Path(), as_boxes([]), as_boxes([])), 400, 300, [np.zeros((300, 400, 3), np.uint8)])
    source, random = Source([], 1, 1, [np.full((100, 40, 4), 255, np.uint8)]), Random(0)
    drawn = [Sampler([(source, [empty])], PERSON, lesson).distant(128, 160, random) for _ in range(20)]
    assert sum(len(each.figures) for each in drawn) > 25
    for each in drawn:
        shown, labels = each.render(random).max(axis=2) > 20, each.labels(0, 0, lesson.sizes)
        slack = 1 + 1 / each.sharpness  # rounding, and a faint edge one camera pixel wide
        for left, top, right, bottom in np.vstack([labels.objects, labels.regions]).round().astype(int):
            rows, columns = np.nonzero(shown[top:bottom, left:right])
            assert (
                max(rows.min(), columns.min(), bottom - top - 1 - rows.max(), right - left - 1 - columns.max()) <= slack
            )
        labelled = np.zeros_like(shown)
        for left, top, right, bottom in np.vstack([labels.objects, labels.regions, labels.giants]).round().astype(int):
            labelled[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2] = True
        assert not each.figures or (shown <= labelled).all()


@pytest.mark.usefixtures("undegraded")
def test_outside_the_photo_is_grey() -> None:
    pixels = view(1, -20, 0).render(Random(0))
    assert (pixels[:, :19] == GREY).all()
    assert (pixels[:, 21:] == 0).all()


@pytest.mark.parametrize(
    ("zoom", "left", "top", "counts"),
    [
        (1, 0, 0, (0, 0, 0)),
        (1, 140, 70, (1, 0, 0)),
        (1, 140, 180, (0, 1, 0)),
        (0.1, 0, 0, (0, 1, 0)),
        (2, 340, 200, (0, 0, 1)),
    ],
    ids=["absent", "whole", "mostly cut off", "tiny", "huge"],
)
def test_objects_are_sorted_by_size_and_visibility(zoom: float, left: int, top: int, counts: tuple[int, ...]) -> None:
    labels = view(zoom, left, top).labels(0, 0, JUDGING.sizes)
    assert (len(labels.objects), len(labels.regions), len(labels.giants)) == counts


def test_a_seed_fixes_the_batch() -> None:
    assert np.array_equal(mosaics(1).batch(2).canvases, mosaics(1).batch(2).canvases)
    assert not np.array_equal(mosaics(1).batch(2).canvases, mosaics(2).batch(2).canvases)


def test_degrading_keeps_a_picture_recognisable() -> None:
    pixels, random = pyramid().levels[1], Random(0)
    likeness = [np.corrcoef(degrade(pixels.copy(), random).ravel(), pixels.ravel())[0, 1] for _ in range(60)]
    assert np.median(likeness) > 0.95
    assert min(likeness) < 0.95


def test_plant_adds_colour_to_a_grey_crop() -> None:
    for seed in range(20):
        pixels = np.tile(np.arange(60, 188, dtype=np.uint8)[:, None, None], (1, 96, 3))
        add_plant(pixels, Random(seed))
        assert np.ptp(pixels, axis=2).max() > 60
