"""Falls and plant on made-up boxes, where people are 100 tall; then on real pixels."""

import math
from datetime import timedelta
from itertools import accumulate

import numpy as np
import pytest

from app.domain.results import Detection
from app.domain.shapes import Zone
from app.rules.evidence import evidence
from app.rules.plant import gap_m
from benchmarks import dangers
from benchmarks.harness import SHARED
from detector.detections import Detections
from tests.app.rules.test_rules import BLANK, PIT, START, Scene
from tracking.ground import Ground
from tracking.surroundings import Surroundings

STANDING, LYING, KNEELING, BENDING, SITTING = (40, 100), (100, 35), (45, 65), (60, 62), (58, 52)
MACHINE = 540, 450, 800, 600
needs_data = pytest.mark.skipif(not (SHARED / "data").exists(), reason="../shared/data is absent")


class Yard(Scene):
    def __init__(self, fps=4, **limits):
        super().__init__(fps=fps, most_fps=fps, zones=[PIT | limits])

    def show(self, seconds, pose=STANDING, at=(500, 600), score=0.9, machine=None, changing=None):
        """The dangers that are raised. `changing` is the box in which pixels change."""
        box = at[0] - pose[0] / 2, at[1] - pose[1], at[0] + pose[0] / 2, at[1]
        found = [Detection(label="person", score=score, box=box, track_id=1 if score else 9)]
        found += [Detection(label="plant", score=0.9, box=machine, track_id=2)] if machine else []
        columns = (np.array([getattr(each, name) for each in found]) for name in ("box", "score", "label", "track_id"))
        area = np.array(changing or (0, 0, 0, 0))
        around = Surroundings(
            Detections(*columns),
            Ground(1000, 1000),
            lambda windows: ((windows[:, :2] > area[:2]) & (windows[:, :2] < area[2:])).all(axis=1),
        )
        raised = []
        for _ in range(math.ceil(seconds * self.fps)):
            time_s, sure = self.index / self.fps, [each for each in found if each.score >= 0.5]
            verdict = self.engine.observe(BLANK, sure, time_s, START + timedelta(seconds=time_s), None, around)
            for event in (each for each in verdict.events if not each.type.startswith("zone")):
                raised.append(event.type)
                self.verdict = verdict
            self.index += 1
        return raised


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        pytest.param({}, [], id="standing still"),
        pytest.param({"pose": LYING}, ["person_down"], id="lying"),
        pytest.param({"pose": (75, 80)}, ["person_down"], id="lying askew"),
        pytest.param({"pose": LYING, "score": 0.3}, ["person_down"], id="lying and doubted"),
        pytest.param({"pose": LYING, "changing": (450, 560, 550, 600)}, [], id="lying at work"),
        pytest.param({"pose": LYING, "at": (800, 600)}, [], id="outside the zone"),
        pytest.param({"pose": KNEELING}, [], id="kneeling"),
        pytest.param({"pose": BENDING}, [], id="bending"),
        pytest.param({"pose": SITTING}, [], id="sitting"),
        pytest.param({"pose": (40, 25)}, [], id="in a trench"),
    ],
)
def test_only_someone_who_lies_still_is_down(after, expected):
    yard = Yard(down_s=5)
    assert yard.show(1) + yard.show(4.5, **after) == []
    assert yard.show(8, **after) == expected


@pytest.mark.parametrize("fps", [0.2, 1, 10])
def test_a_fall_is_raised_again_only_after_standing_up(fps):
    yard = Yard(fps, down_s=5)
    assert yard.show(2) + yard.show(11, LYING) == ["person_down"]
    assert yard.show(1, SITTING, changing=(0, 0, 1000, 1000)) + yard.show(11, LYING) == []
    assert yard.show(2) + yard.show(11, LYING) == ["person_down"]


def test_what_has_always_lain_there_is_not_down_but_a_track_may_begin_in_mid_fall():
    yard = Yard(down_s=2)
    assert yard.show(4, LYING) == []
    assert yard.show(0.5, LYING, changing=(0, 0, 1000, 1000)) + yard.show(3, LYING) == ["person_down"]


@pytest.mark.parametrize(("changing", "expected"), [(None, ["person_down"]), ((0, 0, 1000, 1000), [])])
def test_someone_whom_the_filter_loses_lies_there_until_the_place_changes(changing, expected):
    yard = Yard(2, down_s=10)
    assert yard.show(1) + yard.show(3, LYING) + yard.show(1, score=0, changing=changing) == []
    assert yard.show(8, score=0) == expected


def test_a_box_that_wavers_on_a_still_picture_does_not_restart_the_wait():
    yard = Yard(down_s=5)
    assert yard.show(1) + yard.show(3, LYING) + yard.show(0.5, (65, 27)) + yard.show(2, LYING) == ["person_down"]


def test_a_mask_hides_someone_who_falls_into_it():
    yard = Yard(down_s=2)
    yard.show(1)
    yard.edit(zones=[*yard.spec.zones, PIT | {"name": "mask", "ignore": True}])
    assert yard.show(3, LYING) == []


def test_the_wait_and_what_was_raised_outlast_a_hand_over():
    yard = Yard(down_s=5, near_plant_m=3)
    scene = {"pose": LYING, "machine": MACHINE, "changing": (600, 450, 800, 600)}
    assert yard.show(1) + yard.show(4, **scene) == ["near_plant"]
    yard.take_over(yard.engine.memory())
    assert yard.show(2, **scene) == ["person_down"]
    yard.take_over(yard.engine.memory())
    assert yard.show(6, **scene) == []


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        pytest.param({}, ["near_plant"], id="beside it"),
        pytest.param({"changing": (700, 450, 800, 500)}, ["near_plant"], id="only its arm moves"),
        pytest.param({"at": (580, 630)}, ["near_plant"], id="in front"),
        pytest.param({"changing": None}, [], id="parked"),
        pytest.param({"at": (590, 610), "changing": (560, 500, 620, 610)}, [], id="in front of a parked one"),
        pytest.param({"at": (410, 850)}, [], id="far in front"),
        pytest.param({"at": (580, 470), "pose": (28, 70)}, [], id="far behind, overlapping"),
        pytest.param({"at": (590, 540), "pose": (35, 60)}, [], id="its driver"),
        pytest.param({"at": (820, 600)}, [], id="outside the zone"),
    ],
)
def test_only_someone_on_foot_beside_a_moving_machine_is_near_plant(scene, expected):
    assert Yard(near_plant_m=3).show(3, **{"machine": MACHINE, "changing": MACHINE} | scene) == expected


@pytest.mark.parametrize(("stopped_s", "expected"), [(3, ["near_plant"]), (6, [])])
def test_a_machine_that_has_just_stopped_still_counts(stopped_s, expected):
    yard, away = Yard(near_plant_m=3), {"at": (100, 600), "machine": MACHINE}
    assert yard.show(1, changing=MACHINE, **away) + yard.show(stopped_s, **away) == []
    assert yard.show(1, machine=MACHINE) == expected


def test_each_approach_is_raised_and_its_picture_shows_the_machine():
    yard, working = Yard(near_plant_m=3), {"machine": MACHINE, "changing": MACHINE}
    for away_s, expected in (0, ["near_plant"]), (2, []), (11, ["near_plant"]):
        assert yard.show(away_s, at=(100, 600), **working) + yard.show(1, **working) == expected
    assert [each.box for each in yard.verdict.subjects] == [MACHINE]
    without = yard.verdict._replace(subjects=())
    assert evidence(BLANK, yard.spec, yard.verdict, None) != evidence(BLANK, yard.spec, without, None)


@pytest.mark.parametrize("camera", dangers.CAMERAS, ids=str)
def test_metres_are_roughly_right_under_any_usual_lens(camera):
    def box_at(x, z):
        (left, foot), (_, head) = camera.pixel(x, z), camera.pixel(x, z, 1.7)
        return left - 5, head, left + 5, foot

    ground = Ground(dangers.WIDTH, dangers.HEIGHT)
    for x, z in np.random.default_rng(0).uniform(-5, 8, (60, 2)):
        x1, y1, x2, y2 = box_at(x, z)
        ground.learn(np.array([[(x1 + x2) / 2, (y1 + y2) / 2, math.log(y2 - y1)]]), np.ones(1), 1)
    machine = *camera.pixel(-2, 0, 1), *camera.pixel(2, 0)
    across, in_front, behind = (
        gap_m(box, machine, ground.scale(box)) for box in (box_at(6, 0), box_at(0, -4), box_at(0, 8.5))
    )
    assert across == pytest.approx(4, rel=0.2)
    assert 2 < in_front < 8
    assert 2.5 < behind < 12


def test_a_zone_says_what_its_dangers_need():
    zone = Zone(**PIT, labels=["vehicle"], near_plant_m=3, down_s=40, loiter_s=20)
    assert (zone.needed_labels, zone.longest_wait_s) == ({"vehicle", "person", "plant"}, 45)
    with pytest.raises(ValueError, match="an ignored zone raises nothing"):
        Zone(**PIT, ignore=True, down_s=5)


@needs_data
def test_the_real_fall_is_raised_once():
    assert dangers.falls(dangers.FALL, held_s=dangers.HELD_S) == [1, 1, 1, 1]


@needs_data
@pytest.mark.parametrize("works", [True, False])
def test_on_real_pixels_a_passer_by_does_not_make_a_parked_machine_move(works):
    assert dangers.judge_pass(dangers.CAMERAS[1], dangers.passes(0.5)["in front"], works) == (True, works)


@needs_data
def test_vehicles_raise_a_zone_and_a_line():
    labels = {"labels": ["vehicle"]}
    line = {"name": "road", "points": [(0.5, 0), (0.5, 1)]} | labels
    events = dangers.raised_on(
        "clips/no-people-traffic.flv", "vehicle", zones=[dangers.EVERYWHERE | labels], lines=[line]
    )
    so_far = accumulate(({(each.type, each.label)} for each in events), set.union)
    assert any(seen >= {("zone_entered", "vehicle"), ("line_crossed", "vehicle")} for seen in so_far)
