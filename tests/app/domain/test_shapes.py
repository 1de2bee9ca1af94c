import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.path import Path
from pydantic import ValidationError

from app.domain.geometry import Outline, Segment, crosses_itself, passes_through
from app.domain.streams import StreamSpec

SIZE = (640, 480)
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
fractions = st.integers(0, 1000).map(lambda value: value / 1000)
points = st.tuples(fractions, fractions)
stars = st.lists(st.floats(0.05, 0.5), min_size=3, max_size=12).map(
    lambda radii: [
        (0.5 + radius * math.cos(math.tau * i / len(radii)), 0.5 + radius * math.sin(math.tau * i / len(radii)))
        for i, radius in enumerate(radii)
    ]
)


def pixels(point):
    return point[0] * SIZE[0], point[1] * SIZE[1]


def spec(**shapes):
    return StreamSpec(name="gate", source="gate.mp4", **shapes)


@given(stars, points)
def test_inside_agrees_with_matplotlib_whichever_way_round(polygon, point):
    depth = Outline(polygon, SIZE).depth(pixels(point))
    assume(abs(depth) > 0.01)
    assert (depth > 0) == Path(polygon).contains_point(point)
    assert Outline(polygon[::-1], SIZE).depth(pixels(point)) == pytest.approx(depth, abs=1e-3)
    assert not crosses_itself(polygon)


@given(points, points, points, points)
def test_a_step_passes_through_a_line_exactly_when_the_two_segments_meet(a, b, start, end):
    def turn(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    turns = turn(a, b, start), turn(a, b, end), turn(start, end, a), turn(start, end, b)
    assume(min(map(abs, turns)) > 1e-7)
    line = Segment([a, b], SIZE)
    expected = turns[0] * turns[1] < 0 and turns[2] * turns[3] < 0
    assert passes_through(line.bearing(pixels(start)), line.bearing(pixels(end))) == expected


@pytest.mark.parametrize(
    ("zone", "cause"),
    [
        ({"polygon": [[0, 0], [640, 0], [640, 480]]}, "not in pixels"),
        ({"polygon": [[0, 0], [1, 0], [0, 1], [1, 1]]}, "crosses itself"),
        ({"polygon": [[0, 0], [0.5, 0.5], [1, 1]]}, "no area"),
        ({"polygon": [[0, 0], [math.nan, 0], [1, 1]]}, "fractions"),
        ({"name": " \t"}, "visible characters"),
        ({"name": "a\0b"}, "visible characters"),
        ({"require": ["gloves"]}, "'helmet' or 'vest'"),
        ({"ignore": True, "max_people": 0}, "raises nothing"),
        ({"schedule": [{"days": ["mon-fri"]}]}, "name one day"),
    ],
)
def test_a_faulty_zone_is_refused_with_its_cause(zone, cause):
    with pytest.raises(ValidationError, match=cause):
        spec(zones=[{"name": "pit", "polygon": SQUARE} | zone])


def test_names_are_tidied_and_must_differ():
    closed = {"name": " Cafe\u0301\u00a0 door\n", "polygon": [*SQUARE, SQUARE[0]], "require": ["Helmet "]}
    zone = spec(zones=[closed]).zones[0]
    assert (zone.name, zone.require) == ("Café door", ["helmet"])
    with pytest.raises(ValidationError, match="two are named"):
        spec(zones=[closed, closed | {"name": "Café door"}])


def test_a_line_needs_two_places():
    with pytest.raises(ValidationError, match="no length"):
        spec(lines=[{"name": "gate", "points": [[0.5, 0.5], [0.5, 0.5]]}])


@pytest.mark.parametrize(
    ("sent", "ids"),
    [
        pytest.param([], [], id="none"),
        pytest.param([(None, "b"), (None, "a")], ["2", "1"], id="by name"),
        pytest.param([("1", "b"), ("2", "a")], ["1", "2"], id="names swapped"),
        pytest.param([(None, "a"), ("1", "c")], [None, "1"], id="a new one under a name just given up"),
        pytest.param([("1", "copy"), ("1", "a")], [None, "1"], id="a copy"),
        pytest.param([("9", "a"), ("8", "c")], ["1", None], id="ids of another stream"),
    ],
)
def test_a_shape_keeps_its_id_and_a_new_one_gets_its_own(sent, ids):
    def zones(pairs):
        return spec(zones=[{"id": id_, "name": name, "polygon": SQUARE} for id_, name in pairs])

    given = [zone.id for zone in zones(sent).with_shape_ids(zones([("1", "a"), ("2", "b")])).zones]
    assert [each if each in ("1", "2") else None for each in given] == ids
    assert not {None, "8", "9"} & set(given)
