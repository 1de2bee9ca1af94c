from dataclasses import replace

import pytest

from detector.modelfile import ModelError
from detector.training.sources import Photo, as_boxes
from detector.training.subject import Source, Subject
from detector.training.workspace import workspace


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"pixels")
    return Photo(tmp_path / "a.jpg", as_boxes([[0, 0, 30, 20]]), as_boxes([]))


def opened(photo, steps=10):
    return workspace(photo.path.parent / "work", Subject("thing", 1.5, 20), [Source([photo], 1, 1)], steps)


def interrupted(photo, steps=10):
    """Whether it found the work of an earlier training."""
    with pytest.raises(KeyboardInterrupt), opened(photo, steps) as work:
        found = (work / "stage").exists()
        (work / "stage").touch()
        raise KeyboardInterrupt
    return found


def test_only_the_same_training_resumes(photo):
    assert not interrupted(photo)
    assert not interrupted(photo, steps=20)
    assert not interrupted(replace(photo, boxes=photo.boxes + 1))
    assert interrupted(photo)
    photo.path.write_bytes(b"others")
    assert not interrupted(photo)


def test_one_training_works_at_a_time_and_leaves_nothing(photo):
    with opened(photo), pytest.raises(ModelError, match="another training"), opened(photo, steps=20):
        pass
    assert list(photo.path.parent.iterdir()) == [photo.path]
