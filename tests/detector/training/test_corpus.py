from pathlib import Path

import cv2
import numpy as np
import pytest

from detector.arrays import Bytes
from detector.training.corpus import ignore_coco_crowd, read_caltech
from detector.training.network.held_out import HeldOut
from detector.training.sources import Photo, as_boxes
from detector.training.taught import add_bodies, add_found

LABELLED, CROWD, NEW = [0, 0, 40, 100], [200, 0, 400, 100], [100, 0, 140, 100]


def scene(seed: int) -> Bytes:
    blobs = np.random.default_rng(seed).integers(0, 256, (15, 20, 3), np.uint8)
    return np.asarray(cv2.resize(blobs, (400, 300)), np.uint8)


def saved(path: Path, pixels: Bytes) -> Photo:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels[..., ::-1])
    return Photo(path, as_boxes([LABELLED]), as_boxes([]))


@pytest.mark.parametrize(
    ("found", "boxes", "ignored"),
    [
        ([], [LABELLED], [CROWD]),
        ([[*NEW, 0.3]], [LABELLED], [CROWD]),
        ([[*NEW, 0.7]], [LABELLED], [CROWD, NEW]),
        ([[*NEW, 0.95], [*NEW, 0.99]], [LABELLED, NEW], [CROWD]),
        ([[2, 2, 40, 100, 0.99]], [LABELLED], [CROWD]),
        ([[210, 0, 250, 100, 0.99]], [LABELLED], [CROWD, [210, 0, 250, 100]]),
        ([[*CROWD, 0.99]], [LABELLED, CROWD], []),
    ],
)
def test_the_teacher_adds_only_new_people(found: list[list[float]], boxes: object, ignored: object) -> None:
    photo = Photo(Path(), as_boxes([LABELLED]), as_boxes([CROWD]))
    taught = add_found(photo, np.array(found, np.float32).reshape(-1, 5))
    assert (taught.boxes.tolist(), taught.ignored.tolist()) == (boxes, ignored)


@pytest.mark.parametrize(("singles", "ignored"), [(2, []), (13, [CROWD])])
def test_the_last_box_of_a_busy_coco_photo_is_its_crowd(singles: int, ignored: object) -> None:
    photo = Photo(Path(), as_boxes([LABELLED] * singles + [CROWD]), as_boxes([]))
    assert ignore_coco_crowd(photo).ignored.tolist() == ignored


def test_caltech_learns_only_clear_single_people(tmp_path: Path) -> None:
    lines = ["% bbGt", "person 5 6 20 50 0", "person 5 6 20 50 1", "people 5 6 20 50 0", "person 5 6 8 20 0"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    photo = read_caltech(tmp_path / "a.jpg", tmp_path / "a.txt")
    assert (photo.boxes.tolist(), len(photo.ignored)) == ([[5, 6, 25, 56]], 3)


def test_a_copy_of_a_measuring_photo_is_recognised(tmp_path: Path) -> None:
    saved(tmp_path / "data/site-test/images/a.png", scene(0))
    own = saved(tmp_path / "data/site-train/images/b.png", scene(1))
    copy = saved(tmp_path / "copy.jpg", np.asarray(cv2.resize(scene(0), (256, 256))[:, ::-1], np.uint8))
    measuring = HeldOut(tmp_path / "data")
    assert (measuring.holds(copy.read()), measuring.holds(own.read())) == (True, False)


@pytest.mark.parametrize(
    ("found", "people", "ignored"),
    [
        pytest.param([], [], [[90, 10, 120, 80]], id="a head alone hides what is under it"),
        pytest.param([[95, 10, 115, 70, 0.6]], [[95, 10, 115, 70]], [], id="a head makes a possible person sure"),
        pytest.param([[95, 10, 115, 70, 0.3]], [], [[90, 10, 120, 80]], id="but not an unlikely one"),
        pytest.param(
            [[95, -40, 115, 25, 0.6]], [], [[95, -40, 115, 25], [90, 10, 120, 80]], id="nor one at their feet"
        ),
    ],
)
def test_heads_become_people(found, people, ignored):
    heads = Photo(Path(), as_boxes([[100, 10, 110, 20]]), as_boxes([]))
    taught = add_bodies(heads, np.array(found, np.float32).reshape(-1, 5))
    assert (taught.boxes.tolist(), taught.ignored.tolist()) == (people, ignored)
