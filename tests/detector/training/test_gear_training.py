from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from detector.evaluation.gear import Label, Wearer
from detector.gear import Item
from detector.training.gear.examples import UNLABELLED, Examples, cut_patches
from detector.training.gear.people import share_of, under_heads
from detector.training.network.held_out import HeldOut
from detector.training.sources import Photo, as_boxes


def test_a_body_takes_the_label_of_its_own_head():
    own, behind, bodiless = [40, 10, 70, 45], [72, 10, 84, 24], [200, 10, 230, 45]
    photo = Photo(Path("a.jpg"), as_boxes([behind, own, bodiless]), as_boxes([]))
    found = np.array([[20, 10, 90, 200, 0.8], [300, 10, 360, 200, 0.99]], np.float32)
    for bare, worn in ([own], False), ([behind, bodiless], True), ([], True):
        [wearer] = under_heads(photo, as_boxes(bare), found)
        assert wearer.box.tolist() == [20, 10, 90, 200]
        assert [(item, label.worn) for item, label in wearer.labels.items()] == [(Item.HELMET, worn)]


@pytest.mark.parametrize(
    "names", [("0052_jpg.rf.7fca.jpg", "0052_jpg.rf.a493.jpg"), ("p_jpg-c1.webp", "p_jpg-95.webp")]
)
def test_copies_of_a_photo_stay_together(names):
    assert len({share_of(Path(name), 1000) for name in names}) == 1


def test_examples_come_only_from_people_tall_enough_and_outside_the_measuring_sets(tmp_path):
    (tmp_path / "data" / "site-test").mkdir(parents=True)
    own, copy = tmp_path / "own.png", tmp_path / "data" / "site-test" / "copy.png"
    for seed, path in enumerate([own, copy]):
        blocks = np.random.default_rng(seed).integers(0, 256, (24, 24, 3), np.uint8)
        Image.fromarray(blocks).resize((900, 400)).save(path)

    def person(path, box, worn=True):
        return Wearer(path, np.array(box, float), {Item.HELMET: Label(worn, np.array([10.0, 0, 40, 30]))})

    people = [person(own, [0, 0, 90, 400]), person(own, [0, 0, 900, 100], worn=False), person(own, [0, 0, 15, 30])]
    patches = cut_patches([*people, person(copy, [0, 0, 90, 400])], HeldOut(tmp_path / "data"))
    assert [patch.targets().tolist() for patch in patches] == [[0, UNLABELLED], [1, UNLABELLED]]
    crops, targets = Examples([(patches, 1)], seed=0).batch(64)
    assert crops.shape == (64, 128, 96, 3) and set(targets[:, 0]) == {0, 1} and set(targets[:, 1]) == {UNLABELLED}
