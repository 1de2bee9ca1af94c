import math
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.boxes import overlaps
from detector.catalog import load_model, load_model_file
from detector.classifiers.haar.model import label_of, read_haar
from detector.evaluation.labelled import read_set
from detector.evaluation.scores import score
from detector.frame import Frame
from detector.modelfile import ModelError, write_model
from detector.options import SearchOptions
from detector.seam import Effort
from detector.search.lattice import lattice_for
from tests.detector.classifiers.test_models import DATA, needs_data
from tests.support.faces import CASCADES, FACE_FILE, portrait
from tracking.pipeline import Footage, Pipeline


def texture(height, width, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(height, width)), None, 1.5)
    return (128 + 55 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def frame_of(grey):
    return Frame(np.dstack([grey] * 3))


def first_level(model, grey):
    """The response and raw score of the window at each pixel."""
    side = float(model.cascade.window.max())
    lattice = lattice_for(grey.shape[1], grey.shape[0], side, model.profile)
    responses = model.prepare(frame_of(grey), side).respond(lattice.windows(0, 0, len(grey)))
    return [each.reshape(len(grey) - model.cascade.window[1] + 1, -1) for each in responses]


def opencv_sum(cascade, grey, y, x):
    """The last stage's sum for one window, or NaN if OpenCV rejects it."""
    width, height = size = cascade.getOriginalWindowSize()
    crop = grey[y : y + height, x : x + width].copy()
    sums = cascade.detectMultiScale3(crop, 1.2, 0, minSize=size, maxSize=size, outputRejectLevels=True)[2]
    return np.ravel(sums)[0] if len(sums) else np.nan


def shortened(source, target, keep, last_threshold=None):
    tree = ElementTree.parse(source)
    stages = tree.find("*/stages")
    stages[:] = [stages[index] for index in keep]
    if last_threshold is not None:
        next(each for each in stages[-1] if "hreshold" in each.tag).text = str(last_threshold)
    tree.write(target, xml_declaration=True)
    return target


@pytest.mark.parametrize("source", CASCADES, ids=lambda path: path.stem)
def test_every_cascade_of_opencv_gives_its_verdicts_and_sums(source, tmp_path):
    """Noise passes no whole cascade, so this keeps two stages, and the last with a threshold that is out of reach."""
    file = shortened(source, tmp_path / source.name, (0, 1, -1), last_threshold=-200.5)
    grey, reference = texture(100, 140), cv2.CascadeClassifier(str(file))
    _, scores = first_level(read_haar(file), grey)
    passed = np.argwhere(scores >= 0)
    cells = [*passed[:: len(passed) // 100 + 1], *np.argwhere(scores < 0)[::60]]
    ours = [scores[y, x] - 200.5 if scores[y, x] >= 0 else np.nan for y, x in cells]
    agreed = np.isclose(ours, [opencv_sum(reference, grey, y, x) for y, x in cells], atol=2e-3, equal_nan=True)
    # A feature within rounding of its threshold may fall on either side.
    assert len(passed) > 20 and agreed.mean() > 0.98


def test_a_whole_cascade_accepts_the_windows_that_opencv_does():
    grey, reference = portrait(28, (64, 64))[..., 0].copy(), cv2.CascadeClassifier(str(FACE_FILE))
    accepted = first_level(load_model("face"), grey)[1] >= 0
    theirs = [not np.isnan(opencv_sum(reference, grey, y, x)) for y, x in np.ndindex(accepted.shape)]
    assert accepted.any() and accepted.ravel().tolist() == theirs


def test_the_response_is_the_share_of_stages_passed(tmp_path):
    grey = texture(60, 60)
    stages = np.rint(25 * first_level(load_model("face"), grey)[0])
    for count in (1, 3):
        reference = cv2.CascadeClassifier(str(shortened(FACE_FILE, tmp_path / "cut.xml", range(count))))
        theirs = [not np.isnan(opencv_sum(reference, grey, y, x)) for y, x in np.ndindex(stages.shape)]
        assert any(theirs) and (stages >= count).ravel().tolist() == theirs


def test_a_flat_window_passes_no_stage():
    assert not first_level(load_model("face"), 120 + texture(40, 40) // 16)[0].any()


@settings(max_examples=25)
@given(st.integers(24, 200), st.integers(24, 200), st.floats(12, 24), st.integers(1, 400))
def test_a_window_scores_the_same_in_any_company(width, height, min_size, count):
    model, rng = load_model("face"), np.random.default_rng(count)
    lattice = lattice_for(width, height, min_size, model.profile)
    windows = np.concatenate([lattice.windows(k, 0, 1000) for k in range(len(lattice.levels))])
    frame = frame_of(portrait(20, (height, width))[..., 0] // 2 + texture(height, width) // 8)
    together, scan = model.prepare(frame, min_size).respond(windows).score, model.prepare(frame, min_size)
    deepest = np.argsort(-together)[: 2 * count]
    for chosen in rng.integers(len(windows), size=count), deepest:
        assert np.array_equal(scan.respond(windows[chosen]).score, together[chosen])


def found_in(rgb, model=None, **options):
    pipeline = Pipeline([model or load_model("face")], SearchOptions(**options), Footage.STILL)
    return pipeline.update(Frame(rgb), 0).detections


def box_of(size, x=160, y=120):
    return np.array([[x - size / 2, y - size / 2, x + size / 2, y + size / 2]])


@pytest.mark.parametrize("search", ["particles", "sliding"])
@pytest.mark.parametrize("size", [36, 70, 150])
def test_a_face_is_found_once(search, size):
    found = found_in(portrait(size), search=search)
    assert found.labels[found.scores > 0.5].tolist() == ["face"]
    assert overlaps(found.boxes_xyxy[:1], box_of(size))[0] > 0.6


@pytest.mark.parametrize("search", ["particles", "sliding"])
def test_the_filter_follows_a_face(search):
    pipeline = Pipeline([load_model("face")], SearchOptions(search), Footage.VIDEO)
    for step in range(15):
        found = pipeline.update(Frame(Frame(np.roll(portrait(60), 4 * step, axis=1)).planes), step / 10).detections
        assert found.track_ids[found.scores > 0.5].tolist() == [1]
        assert overlaps(found.boxes_xyxy[:1], box_of(60, 160 + 4 * step))[0] > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (23, 400), (24, 24), (25, 2000)])
@pytest.mark.parametrize("search", ["particles", "sliding"])
def test_tiny_pictures_hold_no_face(shape, search):
    assert len(found_in(np.full((*shape, 3), 90, np.uint8), search=search).scores) == 0


def test_many_overlapping_hits_outscore_a_lone_one():
    cluster = [[100 + 2 * i, 100 + 2 * j, math.log(48)] for i in range(3) for j in range(3)]
    windows = np.array([*cluster, [200, 100, math.log(48)]], np.float32)
    scan = load_model("face").prepare(Frame(portrait(60)), 24)
    scores = scan.resolve(windows, np.ones(10, np.float32), Effort(100)).scores
    assert scores.argmax() == 4 and scores[4] > 0.8 and scores[-1] < 0.2


def test_a_model_file_holds_the_same_cascade(tmp_path):
    write_model(tmp_path / "face.npz", load_model("face").to_file())
    copy, original = found_in(portrait(60), load_model_file(tmp_path / "face.npz")), found_in(portrait(60))
    assert np.array_equal(copy.boxes_xyxy, original.boxes_xyxy) and np.array_equal(copy.scores, original.scores)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("rects", lambda rects: rects + 20, "outside the window"),
        ("rects", lambda rects: rects[1:], "shape"),
        ("ends", lambda ends: ends + 1, "do not cover"),
        ("children", lambda children: children + 7, "form a tree"),
        ("places", lambda places: places - 1, "form a tree"),
        ("calibration", lambda calibration: 0 * calibration, "calibration"),
        ("window", lambda window: window[:1], "shape"),
    ],
)
def test_a_faulty_model_file_is_refused(tmp_path, name, change, message):
    model = load_model("face").to_file()
    write_model(tmp_path / "face.npz", model._replace(arrays={**model.arrays, name: change(model.arrays[name])}))
    with pytest.raises(ModelError, match=message):
        load_model_file(tmp_path / "face.npz")


def test_a_profile_whose_windows_overhang_is_refused(tmp_path):
    model = load_model("face").to_file()
    write_model(tmp_path / "face.npz", model._replace(profile=model.profile.model_copy(update={"inset": (0.2, 0.5)})))
    with pytest.raises(ModelError, match="overhang"):
        load_model_file(tmp_path / "face.npz")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("haarcascade_frontalface_alt2.xml", "face"),
        ("Haarcascade_ProfileFace (1).XML", "face"),
        ("haarcascade_frontalcatface.xml", "frontalcatface"),
        ("haarcascade_eye.xml", "eye"),
        ("Hard hat.xml", "hard_hat"),
        ("haarcascade.xml", "object"),
        ("x" * 100 + ".xml", "x" * 64),
    ],
)
def test_the_name_gives_the_label(name, label):
    assert label_of(Path(name)) == label


@needs_data
def test_accuracy_on_a_part_of_faces_test():
    faces = read_set(DATA / "faces-test")
    faces.frames[:] = faces.frames[::3]
    photos = [cv2.imread(str(frame.path))[..., ::-1].copy() for frame in faces.frames]
    particles, sliding = (
        score(faces, [found_in(photo, search=search) for photo in photos]) for search in ("particles", "sliding")
    )
    assert sliding.ap > 0.88 and particles.ap > sliding.ap - 0.03
    assert min(particles.precision, particles.recall) > 0.8
