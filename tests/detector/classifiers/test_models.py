"""The shipped models on pictures that they never saw. Floors sit a little under the measured figures."""

import itertools
from pathlib import Path

import cv2
import numpy as np
import pytest

from app.domain.sources import VideoFile
from app.media.video import Video
from detector.boxes import overlaps
from detector.catalog import installed_models, load_model
from detector.evaluation.labelled import read_set
from detector.evaluation.scores import score
from detector.frame import Frame
from detector.measure import default_min_height
from detector.options import SearchOptions
from tests.app.support.media import PERSON_HEIGHT, PERSON_TOP, PERSON_X, scene
from tracking.pipeline import Footage, Pipeline

DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the labelled sets are not in ../shared/data")
DRAWN = np.array([[PERSON_X - 20, PERSON_TOP, PERSON_X + 20, PERSON_TOP + PERSON_HEIGHT]], float)


def in_still(rgb, model="person", **options):
    return Pipeline([load_model(model)], SearchOptions(**options), Footage.STILL).update(Frame(rgb), 0).detections


def in_video(path, model="person", frames=None, **options):
    pipeline = Pipeline([load_model(model)], SearchOptions(**options), Footage.VIDEO)
    with Video(VideoFile(str(path))) as video:
        return [
            pipeline.update(each.frame, each.time_s).detections for each in itertools.islice(video.pictures(), frames)
        ]


def yard(step, light=1.0):
    """A 1080p frame with one drawn person 56 px tall."""
    rgb = cv2.resize(scene(empty=True), (1920, 1080))
    rgb[700:780, 1500:1596] = scene(step, (96, 80))
    return Frame((rgb * light).astype(np.uint8))


@pytest.mark.parametrize("search", ["particles", "sliding"])
@pytest.mark.parametrize("model", ["person", "fpdw"])
def test_a_drawn_person_is_found_and_an_empty_yard_is_empty(model, search):
    found = in_still(scene(), model, search=search).above(0.5)
    assert overlaps(found.boxes_xyxy[:1], DRAWN)[0].item() > 0.6
    assert len(in_still(scene(empty=True), model, search=search).above(0.5)) == 0


@pytest.mark.parametrize("mode", Footage)
@pytest.mark.parametrize("model", installed_models())
@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3), (97, 65)])
def test_any_size_of_frame_gives_boxes_inside_it(size, model, mode):
    pipeline, rng = Pipeline([load_model(model)], SearchOptions(), mode), np.random.default_rng(0)
    for index in range(8):
        boxes = pipeline.update(Frame(rng.integers(0, 256, (*size, 3), np.uint8)), index / 10).detections.boxes_xyxy
        assert ((boxes >= 0) & (boxes <= size[::-1] * 2)).all()


def test_a_small_motionless_person_is_reported_through_a_change_of_light():
    pipeline, truth = Pipeline([load_model("person")], SearchOptions(), Footage.VIDEO), DRAWN / 2 + [1500, 700] * 2
    frames = [yard(0)] * 30 + [yard(0, light=0.6)] * 20
    found = [pipeline.update(frame, index / 10).detections.above(0.5) for index, frame in enumerate(frames)][29:]
    assert all(overlaps(each.boxes_xyxy, truth)[0].max(initial=0) > 0.5 for each in found)
    assert len({track_id for each in found for track_id in each.track_ids}) == 1


def test_a_mirrored_look_gives_the_box_the_right_way_round():
    network, crop = load_model("person").judge, np.array([[0.0, 0, 192, 160, 0.75]])
    plain, mirrored = (network.look(Frame(scene()), crop, mirrored=each)[0][0] for each in (False, True))
    np.testing.assert_allclose(mirrored, plain, atol=4)


def test_the_same_frames_and_seed_give_the_same_boxes():
    def boxes():
        pipeline = Pipeline([load_model("person"), load_model("fpdw")], SearchOptions(seed=3), Footage.VIDEO)
        return [pipeline.update(Frame(scene(step)), step / 10).detections.boxes_xyxy.tolist() for step in range(12)]

    assert boxes() == boxes() != []


@needs_data
@pytest.mark.parametrize(
    ("model", "name", "min_height", "floor"),
    [
        ("fpdw", "inria-test", 96, 0.84),
        ("person", "inria-test", None, 0.94),
        ("person", "site-test", None, 0.64),
        ("person", "site-cameras", None, 0.42),
        ("person", "night-street", None, 0.69),
    ],
)
def test_accuracy_on_stills(model, name, min_height, floor):
    labelled = read_set(DATA / name)
    photos = (cv2.imread(str(frame.path), cv2.IMREAD_COLOR_RGB) for frame in labelled.frames)
    assert score(labelled, (in_still(rgb, model, min_height=min_height) for rgb in photos)).ap > floor


@needs_data
@pytest.mark.parametrize(
    ("name", "floor"), [("tud-campus", 0.78), ("distant-1080p", 0.88), ("caviar-fall", 0.93), ("site-walkers", 0.94)]
)
def test_accuracy_on_video(name, floor):
    labelled = read_set(DATA / name)
    assert score(labelled, in_video(labelled.video)).ap > floor


@needs_data
def test_a_larger_min_height_loses_none_of_those_who_are_larger_still():
    labelled = read_set(DATA / "tud-campus")
    assert score(labelled, in_video(labelled.video, min_height=48)).ap > 0.78


@needs_data
def test_someone_who_has_fallen_is_still_reported():
    assert all(len(each.above(0.5)) for each in in_video(DATA / "caviar-fall" / "video.mp4")[77:])


@needs_data
@pytest.mark.parametrize("name", ["construction-1062-_jpg-81b319", "construction-196-_jpg-963416"])
def test_parked_plant_is_nobody_however_long_it_is_watched(name):
    rgb, rng = (
        cv2.imread(str(DATA / "site-test" / "images" / f"{name}.webp"), cv2.IMREAD_COLOR_RGB),
        np.random.default_rng(0),
    )
    noisy = [Frame((rgb + rng.normal(0, 3, (*rgb.shape[:2], 1))).clip(0, 255).astype(np.uint8)) for _ in range(7)]
    pipeline = Pipeline([load_model("person")], SearchOptions(), Footage.VIDEO)
    assert not any(len(pipeline.update(noisy[index % 7], index / 10).detections.above(0.5)) for index in range(200))


@pytest.mark.parametrize(("size", "height"), [((640, 360), 20), ((1920, 1080), 20), ((3840, 2160), 40)])
@pytest.mark.parametrize("is_video", [False, True])
def test_people_are_sought_from_20_px_up_to_1080p_and_in_proportion_beyond(size, height, is_video):
    frame = Frame(np.zeros((*size[::-1], 3), np.uint8))
    assert default_min_height(load_model("person").profile, frame, is_video) == height


@needs_data
def test_an_empty_site_has_nobody():
    assert sum(len(each.above(0.5)) for each in in_video(DATA / "clips" / "empty-1080p.mp4", frames=50)) == 0
