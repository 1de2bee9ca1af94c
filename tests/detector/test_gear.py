from collections import Counter
from itertools import groupby, islice
from pathlib import Path

import av
import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.evaluation.gear import Tally, read_wearers
from detector.evaluation.labelled import read_set
from detector.frame import Frame
from detector.gear import GEAR_MODEL, GearNetwork, Item, Wearing, load_gear_network, upper_body
from detector.modelfile import ModelError

SITE_TEST = Path(__file__).parents[3] / "shared" / "data" / "site-test"
PETS = SITE_TEST.with_name("pets-s2l1")
FLOORS = {Item.HELMET: (0.85, 0.4), Item.VEST: (0.9, 0.8)}  # precision and recall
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
    assert look(Frame(NOISE), np.array([50, 20, 80, 84])).keys() == set(Item)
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
        frame = Frame(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        for person in people:
            judged = network.judge(frame, person.box)
            for item, label in person.labels.items():
                verdicts[item].append((label.worn, judged[item]))
    for item, (precision, recall) in FLOORS.items():
        tally = Tally(verdicts[item])
        assert tally.precision >= precision and tally.recall >= recall, item


def test_pedestrians_are_almost_never_said_to_wear_a_helmet():
    if not PETS.exists():
        pytest.skip("../shared/data/pets-s2l1 is absent")
    network, verdicts, frames = load_gear_network(), Counter(), read_set(PETS, "person").frames
    with av.open(str(PETS / "video.mp4")) as video:
        for picture, labelled in islice(zip(video.decode(video=0), frames, strict=True), 0, None, 10):
            frame = Frame(picture.to_ndarray(format="rgb24"))
            verdicts.update(network.judge(frame, box)[Item.HELMET] for box in labelled.objects)
    assert verdicts[Wearing.WORN] <= 0.01 * verdicts[Wearing.NOT_WORN] and verdicts[Wearing.NOT_WORN] > 200, verdicts


def test_unknown_counts_against_recall_and_not_against_precision():
    assert (Tally([]).precision, Tally([]).recall) == (0, 0)
    without = [(False, Wearing.NOT_WORN)] * 3 + [(False, Wearing.UNKNOWN)] * 2 + [(False, Wearing.WORN)]
    tally = Tally([*without, *((True, verdict) for verdict in Wearing)])
    assert list(tally.cells().values()) == ["0.75", "0.50", "3 of 6", "1", "1 of 3", "1"]
