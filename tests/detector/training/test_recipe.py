from dataclasses import replace

import numpy as np
import pytest

from detector.training.corpus import Folders, PublicSet
from detector.training.person import PERSON
from detector.training.recipe import Recipe
from detector.training.taught import add_found
from tests.detector.training.test_corpus import LABELLED, NEW, saved, scene


def test_a_set_loses_copies_of_measuring_photos_and_is_taught_only_once(tmp_path):
    saved(tmp_path / "data/site-test/images/a.png", scene(0))
    photos, asked = [saved(tmp_path / f"{seed}.png", scene(seed)) for seed in range(3)], []

    def find(pixels):
        asked.append(pixels)
        return np.array([[*NEW, 0.99]], np.float32)

    recipe = Recipe(PERSON, find, Folders(tmp_path / "data", tmp_path), tmp_path / "work")
    for run in recipe, replace(recipe):
        taught = run.photos(PublicSet("set", lambda _: photos, 1, 1, add_found))
        assert {each.path.stem: each.boxes.tolist() for each in taught} == {"1": [LABELLED, NEW], "2": [LABELLED, NEW]}
    assert len(asked) == 2


@pytest.mark.parametrize(
    ("side", "score", "likeness", "counts"),
    [
        (90, 0.7, 0.9, (1, 0)),
        (90, 0.3, 0.9, (0, 1)),
        (90, 0.99, 0.3, (0, 1)),
        (90, 0.99, 0, (0, 0)),
        (20, 1, 0, (0, 1)),
    ],
    ids=["machine", "doubtful box", "doubtful kind", "pickup", "too small to tell"],
)
def test_plant_is_what_both_the_teacher_and_the_classifier_see(side, score, likeness, counts, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the `train` extra")
    from detector.training import plant

    monkeypatch.setattr(plant.teacher, "find", lambda *_, **__: np.array([[99, 0, 99 + side, side, score]], np.float32))
    monkeypatch.setattr(plant.imagenet, "likeness", lambda *_: likeness)
    taught = add_found(saved(tmp_path / "a.png", scene(0)), plant.find_plant(scene(0)))
    assert (len(taught.boxes) - 1, len(taught.ignored)) == counts
