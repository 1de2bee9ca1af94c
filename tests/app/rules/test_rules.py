"""The rules on made-up tracks, in a picture of 1000x1000 where people are 100 tall."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.results import Detection
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.rules.engine import Rules
from app.rules.gear import GearCheck
from detector.gear import Item, Thresholds

PIT = {"name": "pit", "polygon": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.9], [0.4, 0.9]]}
GATE = {"name": "gate", "points": [[0.5, 0.8], [0.5, 0.2]]}
START = datetime(2026, 6, 1, 17, 59, 55, tzinfo=UTC)
NOBODY = [{}]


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


def run(frames, *, fps=10, looks=None, height=100, **shapes):
    rules, incidents = Rules(StreamSpec(name="a", source="a", fps=fps, **shapes), (1000, 1000)), []
    gear = GearCheck(looks or Looks(-3))
    for index, feet in enumerate(frames):
        boxes = {track: (x - 20, y - height, x + 20, y) for track, (x, y) in feet.items()}
        found = [Detection(label="person", score=0.9, box=box, track_id=track) for track, box in boxes.items()]
        rules.arm(START + timedelta(seconds=index / fps), SiteSettings(time_zone="UTC"))
        moment = rules.follow(rules.unmasked(found), index / fps)
        gear.update(moment, None)
        incidents += [each.model_copy(update={"frame": index}) for each in rules.judge(moment)]
    return incidents


def kinds(incidents):
    return [incident.direction or incident.type for incident in incidents]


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
        pytest.param(at(500) * 5 + NOBODY * 10 + at(520, track=2) * 50, ["zone_entered"], id="under a new track"),
        pytest.param(at(500) * 5 + [{1: (500, 600), 2: (503, 595)}] * 9, ["zone_entered"], id="found twice"),
        pytest.param(at(500) * 5 + NOBODY * 40, ["zone_entered", "zone_left"], id="lost inside"),
        pytest.param(walk(300, 500, 300, 500), ["zone_entered", "zone_left", "zone_entered"], id="twice"),
    ],
)
def test_one_event_an_incident(frames, expected):
    assert kinds(run(frames, zones=[PIT])) == expected


@pytest.mark.parametrize("fps", [0.2, 1, 5, 25])
def test_loitering_is_raised_once_at_its_time_at_any_frame_rate(fps):
    entered, loitering = run(at(500) * round(40 * fps), fps=fps, zones=[PIT | {"loiter_s": 10}])
    assert kinds([entered, loitering]) == ["zone_entered", "loitering"]
    assert loitering.duration_s == pytest.approx(10, abs=0.1)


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
        pytest.param(walk(400, 480) + NOBODY * 8 + walk(530, 600, track=2), ["in"], id="a new track beyond it"),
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
    incidents = run(at(500) * 300, looks=looks, height=height, zones=[PIT | {"require": ["helmet", "vest"]}])
    assert [each.missing for each in incidents if each.type == "gear_missing"] == missing
    assert looks.count <= 6


def test_people_who_overlap_are_not_judged():
    looks = Looks(3)
    run([{1: (500, 600), 2: (520, 600)}] * 30, looks=looks)
    assert looks.count == 0
