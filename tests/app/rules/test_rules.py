"""The rules on made-up tracks, in a picture of 1000x1000 where people are 100 tall."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.checkpoint import EngineMemory
from app.domain.results import Detection
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.rules.engine import Engine
from detector.frame import Frame
from detector.gear import Item, Thresholds

PIT = {"name": "pit", "polygon": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.9], [0.4, 0.9]]}
GATE = {"name": "gate", "points": [[0.5, 0.8], [0.5, 0.2]]}
START = datetime(2026, 6, 1, 17, 59, 55, tzinfo=UTC)
NOBODY = [{}]
BLANK = Frame(np.full((1000, 1000, 3), 128, np.uint8))


class Looks:
    """In the network's place: the logits to give in turn, the last one for ever."""

    def __init__(self, *logits):
        self.logits, self.count = logits, 0
        self.thresholds = dict.fromkeys(Item, Thresholds(worn_below=0, not_worn_above=1))

    def look(self, _frame, _box):
        self.count += 1
        return {Item.HELMET: self.logits[min(self.count, len(self.logits)) - 1], Item.VEST: -3}


def at(x, y=600, track=1):
    return [{track: (x, y)}]


def walk(*xs, y=600, track=1):
    """At 10 pixels a frame."""
    steps = [x for a, b in pairwise(xs) for x in np.arange(a, b, 10 * np.sign(b - a))]
    return [{track: (x, y)} for x in [*steps, xs[-1]]]


class Scene:
    """Plays frames through an engine. `fps` is the source's rate, and `most_fps` the stream's setting."""

    def __init__(self, *, fps=10, most_fps=10, looks=None, height=100, label="person", **shapes):
        self.fps, self.height, self.label, self.looks, self.index = fps, height, label, looks or Looks(-3), 0
        self.spec = StreamSpec(name="a", source="a", fps=max(fps, most_fps), **shapes).with_shape_ids()
        self.take_over(EngineMemory())

    def take_over(self, memory):
        memory = EngineMemory.model_validate_json(memory.model_dump_json())
        self.engine = Engine(self.spec, lambda: SiteSettings(time_zone="UTC"), self.looks, memory)
        return self.engine.configure(self.spec)

    def edit(self, **shapes):
        self.spec = StreamSpec(**dict(self.spec) | shapes).with_shape_ids(self.spec)
        return self.engine.configure(self.spec)

    def play(self, frames):
        events = []
        for feet in frames:
            boxes = {track: (x - 20, y - self.height, x + 20, y) for track, (x, y) in feet.items()}
            found = [Detection(label=self.label, score=0.9, box=box, track_id=track) for track, box in boxes.items()]
            time_s = self.index / self.fps
            verdict = self.engine.observe(BLANK, found, time_s, START + timedelta(seconds=time_s))
            events += [each.model_copy(update={"frame": self.index}) for each in verdict.events]
            self.index += 1
        return events


def run(frames, **options):
    return Scene(**options).play(frames)


def kinds(events):
    return [event.direction or event.type for event in events]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(NOBODY * 10, [], id="nobody"),
        pytest.param(walk(300, 700), ["zone_entered", "zone_left"], id="through"),
        pytest.param(walk(300, 700, y=950), [], id="only the head overlaps"),
        pytest.param(at(500) * 2 + NOBODY * 50, [], id="a flicker"),
        pytest.param((at(405) * 5 + at(392) * 5) * 20, ["zone_entered"], id="swaying on the edge"),
        pytest.param(at(500) * 5 + at(392) * 60, ["zone_entered", "zone_left"], id="standing just outside"),
        pytest.param((at(500) * 5 + NOBODY * 20) * 3, ["zone_entered"], id="hidden for a while"),
        pytest.param(at(500) * 5 + [{1: (500, 600), 2: (503, 595)}] * 9, ["zone_entered"], id="found twice"),
        pytest.param(at(500) * 5 + NOBODY * 40, ["zone_entered", "zone_left"], id="lost inside"),
        pytest.param(walk(300, 500, 300, 500), ["zone_entered", "zone_left", "zone_entered"], id="twice"),
    ],
)
def test_each_event_is_raised_once_in_a_visit(frames, expected):
    assert kinds(run(frames, zones=[PIT])) == expected


@pytest.mark.parametrize("fps", [0.1, 0.2, 1, 5, 25])
@pytest.mark.parametrize("most_fps", [0.1, 10])
def test_loitering_is_raised_once_at_its_time_at_any_frame_rate(fps, most_fps):
    entered, loitering = run(at(500) * round(40 * fps), fps=fps, most_fps=most_fps, zones=[PIT | {"loiter_s": 10}])
    assert kinds([entered, loitering]) == ["zone_entered", "loitering"]
    assert loitering.duration_s == pytest.approx(10, abs=0.1)


def test_a_camera_with_a_frame_every_4_s_raises_everything_on_time():
    frames = NOBODY * 3 + at(450) * 5 + NOBODY + at(450) * 5 + at(550) * 16 + NOBODY * 3
    events = run(frames, fps=0.25, zones=[PIT | {"loiter_s": 30, "max_people": 0}], lines=[GATE])
    assert [(event.type, 4 * event.frame) for event in events] == [
        ("zone_entered", 12),
        ("crowding", 12),
        ("loitering", 44),
        ("line_crossed", 56),
        ("zone_left", 124),
    ]


def test_a_gap_in_the_video_neither_confirms_a_flicker_nor_loses_a_visitor():
    scene = Scene(zones=[PIT])
    scene.play(at(450) * 9)
    scene.index += 80
    assert scene.play(at(550, track=2) + NOBODY * 3 + at(450) * 40) == []


def test_another_track_beyond_a_line_is_another_person():
    frames = at(482) * 9 + at(518, track=2) + [{1: (482, 600), 2: (518, 600)}] * 9
    events = run(frames, zones=[PIT], lines=[GATE])
    assert [(event.type, event.track_id) for event in events] == [("zone_entered", 1), ("zone_entered", 2)]


@pytest.mark.parametrize(("labels", "count"), [(["person"], 0), (["vehicle"], 3), (["person", "vehicle"], 3)])
def test_rules_apply_to_their_labels(labels, count):
    events = run(walk(300, 700), label="vehicle", zones=[PIT | {"labels": labels}], lines=[GATE | {"labels": labels}])
    assert [event.label for event in events] == ["vehicle"] * count


def test_an_edit_keeps_visits_and_a_removed_zone_ends_its_own():
    scene = Scene(zones=[PIT | {"loiter_s": 1}, PIT | {"name": "b"}])
    assert kinds(scene.play(at(500) * 20)) == ["zone_entered", "zone_entered", "loitering"]
    pit, other = scene.spec.zones
    assert scene.edit(zones=[pit, other.model_copy(update={"name": "c"})]) + scene.play(at(500) * 20) == []
    (left,) = scene.edit(zones=[pit]) + scene.play(at(500) * 20)
    assert (left.type, left.zone, left.zone_id, left.reason) == ("zone_left", "c", other.id, "removed")


def test_moving_or_turning_a_line_past_someone_is_no_crossing():
    scene = Scene(lines=[GATE])
    scene.play(at(450) * 9)
    for points in GATE["points"][::-1], [[0.4, 0.2], [0.4, 0.8]]:
        assert scene.edit(lines=[GATE | {"points": points}]) + scene.play(at(450) * 9) == []


@given(st.integers(1, 79))
def test_a_hand_over_at_any_frame_changes_no_event(split):
    frames = walk(300, 450) + at(450) * 30 + walk(450, 700) + at(700) * 8
    shapes = {"zones": [PIT | {"loiter_s": 1.05, "max_people": 0, "require": ["helmet"]}], "lines": [GATE]}
    scene = Scene(looks=Looks(3), **shapes)
    events = scene.play(frames[:split]) + scene.take_over(scene.engine.memory()) + scene.play(frames[split:])
    assert sorted(kinds(events)) == ["crowding", "gear_missing", "in", "loitering", "zone_entered", "zone_left"]


def test_a_zone_that_was_removed_during_a_hand_over_ends_its_visits():
    scene = Scene(zones=[PIT])
    scene.play(at(500) * 9)
    scene.spec = StreamSpec(name="a", source="a")
    assert [(event.type, event.reason) for event in scene.take_over(scene.engine.memory())] == [
        ("zone_left", "removed")
    ]


def test_only_a_visit_that_the_camera_lost_sight_of_ends_with_a_reason():
    scene = Scene(zones=[PIT])
    scene.play([{1: (450, 600), 2: (550, 600)}] * 9)
    scene.engine.lose_sight("offline")
    events = scene.play(at(450) * 9 + NOBODY * 40)
    assert [(event.track_id, event.reason, event.people) for event in events] == [(2, "offline", None), (1, None, 0)]


def test_a_visit_ends_when_its_zone_disarms():
    events = run(at(500) * 100 + NOBODY * 40, zones=[PIT | {"schedule": [{"start": "06:00", "end": "18:00"}]}])
    assert [(event.type, event.reason) for event in events] == [("zone_entered", None), ("zone_left", "disarmed")]


def test_feet_below_the_picture_are_in_a_zone_drawn_almost_to_its_edge():
    zone = {"name": "door", "polygon": [[0, 0.5], [1, 0.5], [1, 0.995], [0, 0.995]]}
    assert kinds(run(at(500, 1000) * 5, zones=[zone])) == ["zone_entered"]


def test_crowding_is_raised_past_the_limit_and_again_only_after_it_has_cleared():
    two, three = ([{track: (450 + 50 * track, 600) for track in range(count)}] for count in (2, 3))
    frames = two * 30 + three * 5 + two * 30 + (three * 30 + two * 20) * 3 + two * 60 + three * 30
    crowding = [each for each in run(frames, zones=[PIT | {"max_people": 2}]) if each.type == "crowding"]
    assert [(each.people, each.frame // 10) for each in crowding] == [(3, 7), (3, 28)]


def test_someone_already_inside_raises_a_zone_when_it_arms():
    night = [{"start": "18:00", "end": "06:00"}]
    entered, loitering = run(at(500) * 100, zones=[PIT | {"schedule": night, "loiter_s": 2}])
    assert [(entered.type, entered.frame), (loitering.type, loitering.frame)] == [
        ("zone_entered", 50),
        ("loitering", 70),
    ]
    assert run(walk(300, 700), zones=[PIT | {"schedule": night}], lines=[GATE | {"schedule": night}]) == []


def test_a_mask_hides_people_from_every_rule():
    mask = PIT | {"name": "poster", "ignore": True}
    assert run(walk(420, 580), zones=[PIT, mask], lines=[GATE]) == []


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(walk(400, 600), ["in"], id="in"),
        pytest.param(walk(600, 400, 600), ["out", "in"], id="there and back"),
        pytest.param(walk(400, 600, y=900), [], id="past its end"),
        pytest.param(walk(400, 600, y=810) + walk(600, 400, y=790), ["out"], id="round its end and back through"),
        pytest.param(walk(400, 490) + (at(508) + at(492)) * 50 + walk(490, 400), [], id="swaying"),
        pytest.param(walk(400, 490) + (at(508) + at(492)) * 50 + walk(490, 600), ["in"], id="swaying, then on"),
        pytest.param(walk(400, 470) + NOBODY * 15 + walk(540, 600), ["in"], id="hidden at the line"),
        pytest.param(at(450) * 9 + at(800, track=2) * 9, [], id="someone else beyond it"),
        pytest.param(walk(400, 505) + NOBODY * 40, ["in"], id="through a door"),
        pytest.param(at(480) + at(520) + NOBODY * 40, [], id="a flicker"),
    ],
)
def test_crossings(frames, expected):
    assert kinds(run(frames, lines=[GATE])) == expected


@given(st.lists(st.floats(440, 560), max_size=60), st.sampled_from([400, 600]))
def test_any_wandering_nets_what_its_ends_say(xs, last):
    crossings = kinds(run(at(400) * 3 + [{1: (x, 600)} for x in xs] + at(last) * 3, lines=[GATE]))
    assert crossings == ["in", "out"] * (len(crossings) // 2) + ["in"] * (last > 500)


@pytest.mark.parametrize(
    ("logits", "height", "missing"),
    [
        pytest.param([3], 100, [["helmet"]], id="bare"),
        pytest.param([-3], 100, [], id="worn"),
        pytest.param([3, -3], 100, [], id="one bad look"),
        pytest.param([0.5], 100, [], id="unsure"),
        pytest.param([3], 50, [], id="too small"),
        pytest.param([-3, -3, -3, 3], 100, [["helmet"]], id="taken off later"),
    ],
)
def test_a_zone_can_require_gear(logits, height, missing):
    looks = Looks(*logits)
    events = run(at(500) * 300, looks=looks, height=height, zones=[PIT | {"require": ["helmet", "vest"]}])
    assert [each.missing for each in events if each.type == "gear_missing"] == missing
    assert looks.count <= 6


def test_people_who_overlap_are_not_judged():
    looks = Looks(3)
    run([{1: (500, 600), 2: (520, 600)}] * 30, looks=looks)
    assert looks.count == 0


@pytest.mark.parametrize(("min_score", "count"), [(0.9, 3), (0.95, 0)])
def test_an_object_counts_once_it_has_reached_the_min_score(min_score, count):
    least = {"min_score": min_score}
    assert len(run(walk(300, 700), zones=[PIT | least], lines=[GATE | least])) == count


def test_a_visit_shorter_than_the_dwell_raises_nothing_and_the_dwell_counts_towards_loitering():
    zone = PIT | {"dwell_s": 2.95, "loiter_s": 4.9}
    assert run(walk(300, 700), zones=[zone]) == []
    assert [(each.type, each.frame) for each in run(at(500) * 60, zones=[zone])] == [
        ("zone_entered", 29),
        ("loitering", 49),
    ]
