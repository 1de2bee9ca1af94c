from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.catalog import load_model
from detector.training.person import PERSON
from detector.training.sources import Photo, as_boxes
from detector.training.subject import Subject


def subject_of(*shapes):
    return Subject.of("thing", [Photo(Path(), as_boxes([[0, 0, *shape] for shape in shapes]), as_boxes([]))])


def test_the_settings_of_person_follow_from_its_shape():
    shipped = load_model("person")
    assert (PERSON.profile, PERSON.framing) == (shipped.profile, shipped.framing)


@pytest.mark.parametrize(
    ("shapes", "aspect", "min_height"),
    [([(200, 100), (300, 100), (90, 90)], 2, 24), ([(12, 24), (9, 3)], 0.5, 24), ([(900, 20)], 4, 12)],
)
def test_the_labels_give_the_shape_and_the_min_height(shapes, aspect, min_height):
    assert subject_of(*shapes) == Subject("thing", aspect, min_height)


@given(st.integers(1, 4000), st.integers(20, 4000))
def test_any_shape_has_valid_settings_that_turn_with_it(width, height):
    subject = subject_of((width, height))
    turned = Subject("thing", 1 / subject.aspect, 20)
    assert subject.profile.inset == pytest.approx(turned.profile.inset[::-1], abs=0.011)
    assert subject.framing.core_x < subject.framing.reach_x
