from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.evaluation.gear import read_wearers
from detector.frame import Frame
from detector.gear import GEAR_MODEL, GearNetwork, Item, Wearing, load_gear_network, upper_body
from detector.modelfile import ModelError

SITE_TEST = Path(__file__).parents[3] / "shared" / "data" / "site-test"
FLOORS = {Item.HELMET: (0.55, 0.4), Item.VEST: (0.9, 0.6)}  # precision and recall
NOISE = np.random.default_rng(0).integers(0, 256, (301, 201, 3), np.uint8)


@pytest.fixture(scope="module")
def wearers():
    if not SITE_TEST.exists():
        pytest.skip("../shared/data/site-test is absent")
    return [each for each in read_wearers(SITE_TEST) if each.box[3] - each.box[1] >= 96]


@given(st.floats(-50, 250), st.floats(-50, 350), st.floats(0.1, 400), st.floats(0.1, 400))
def test_any_box_gives_a_crop(x, y, width, height):
    assert upper_body(Frame(NOISE), np.array([x, y, x + width, y + height])).rgb.shape == (128, 96, 3)


def test_what_cannot_be_seen_is_not_judged():
    look, grey = load_gear_network().look, Frame(NOISE[..., [0, 0, 0]])
    assert look(Frame(NOISE), np.array([50, 20, 110, 180])).keys() == set(Item)
    assert look(Frame(NOISE), np.array([50, 20, 70, 70])) == {}
    assert look(Frame(NOISE), np.array([50, 0, 110, 180])).keys() == {Item.VEST}
    assert look(Frame(NOISE), np.array([50, 20, 80, 100])).keys() == {Item.VEST}
    assert look(grey, np.array([50, 20, 110, 180])).keys() == {Item.HELMET}


def test_a_damaged_or_newer_model_is_refused():
    newer = onnx.load(GEAR_MODEL)
    header = newer.metadata_props[0]
    header.value = header.value.replace('"format_version":1', '"format_version":2')
    for data in GEAR_MODEL.read_bytes()[:1000], newer.SerializeToString():
        with pytest.raises(ModelError, match="damaged, or is from another release"):
            GearNetwork(data)


def test_not_worn_holds_its_floor_on_site_test(wearers):
    network, verdicts = load_gear_network(), {item: [] for item in Item}
    for path, people in groupby(wearers, lambda each: each.photo):
        frame = Frame(cv2.imread(str(path), cv2.IMREAD_COLOR)[..., ::-1].copy())
        for person in people:
            logits = network.look(frame, person.box)
            for item, label in person.labels.items():
                accused = item in logits and network.thresholds[item].judge(logits[item]) is Wearing.NOT_WORN
                verdicts[item].append((accused, not label.worn))
    for item, (precision, recall) in FLOORS.items():
        accused, without = np.array(verdicts[item]).T
        assert without[accused].mean() >= precision and accused[without].mean() >= recall, item
