"""Incidents and their messages, on made-up events and times."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.disarming import Disarming
from app.domain.events import Event
from app.domain.incidents import Incident, IncidentState, is_alerting
from app.domain.results import Detection, FrameResult
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.domain.wording import message_text, summary_text
from app.records.false_alarms import Motion
from app.records.grouping import Grouping
from app.store.incidents import row_of
from tests.app.support.yard import CRANE, GATE

START = datetime(2030, 6, 1, 1, 14, tzinfo=UTC)
SITE = SiteSettings(name="Riverside", time_zone="Europe/London")


def event(kind="zone_entered", at_s=0, **fields):
    place = {} if kind.startswith("camera") else {"zone": "Exclusion", "people": 1}
    return Event(**{"id": 1, "stream": "gate", **place, **fields}, time=START + timedelta(seconds=at_s), type=kind)


def play(events, until_s, down_s=(), on_second=lambda _grouping, _second: None):
    """Returns the incidents and the messages."""
    grouping = Grouping()
    for second in range(until_s):
        now = START + timedelta(seconds=second)
        for each in (each for each in events if each.time == now):
            grouping.alert(each, now)
        on_second(grouping, second)
        grouping.tick(now, lambda _, second=second: second in down_s, lambda _: False)
    return list(grouping.changes.incidents.values()), grouping.changes.messages


def causes(messages):
    return [(message.cause, (message.time - START).seconds) for message in messages]


@pytest.mark.parametrize(
    ("fields", "alerting"),
    [
        ({}, ["zone_entered", "loitering"]),
        ({"alert": False}, []),
        ({"loiter_s": 5}, ["loitering"]),
        ({"max_people": 0}, ["loitering"]),
        ({"require": ["vest"]}, ["loitering"]),
        ({"down_s": 30}, ["loitering"]),
        ({"near_plant_m": 3}, ["loitering"]),
    ],
)
def test_a_zone_alerts_on_entry_unless_it_has_a_limit_or_only_records(fields, alerting):
    spec = StreamSpec(name="gate", source="a", zones=[CRANE | fields])
    kinds = "zone_entered", "zone_left", "loitering"
    assert [kind for kind in kinds if is_alerting(event(kind, zone="crane"), spec)] == alerting


@pytest.mark.parametrize(("fields", "alerts"), [({}, False), ({"alert": True}, True)])
def test_a_line_alerts_only_if_asked_to(fields, alerts):
    spec = StreamSpec(name="gate", source="a", lines=[GATE | fields])
    assert is_alerting(event("line_crossed", zone=None, line="gate"), spec) is alerts


def test_events_of_one_place_join_until_a_quiet_minute():
    events = [event(at_s=0), event(at_s=59), event(at_s=59, zone="Store"), event(at_s=120)]
    incidents, messages = play(events, 150)
    assert [(each.zone, each.events, each.ended and (each.ended - START).seconds) for each in incidents] == [
        ("Exclusion", 2, 119),
        ("Store", 1, 119),
        ("Exclusion", 1, None),
    ]
    assert causes(messages) == [("opened", 0), ("opened", 59), ("opened", 120)]
    assert [Incident.model_validate_json(row_of(each)[-1]) for each in incidents] == incidents


def test_people_who_arrive_together_make_one_more_message_and_a_new_kind_makes_one_at_once():
    events = [event(at_s=count, people=count + 1) for count in range(6)] + [event("crowding", 40, people=6)]
    _, messages = play(events, 120)
    assert causes(messages) == [("opened", 0), ("worse", 30), ("worse", 40)]
    assert [message_text(each, SITE, START) for each in messages] == [
        "Riverside, gate: 1 person in Exclusion, 02:14",
        "Worse: Riverside, gate: 6 people in Exclusion, 02:14",
        "Worse: Riverside, gate: 6 people in Exclusion, over its limit, 02:14",
    ]


def test_every_fall_is_told_even_in_an_incident_that_goes_on():
    kinds = "near_plant", "near_plant", "person_down", "person_down"
    _, messages = play([event(kind, 10 * index, people=None) for index, kind in enumerate(kinds)], 60)
    assert [message_text(each, SITE, START) for each in messages] == [
        "Riverside, gate: 1 person near moving plant in Exclusion, 02:14",
        *["Worse: Riverside, gate: 1 person down and not moving in Exclusion, 02:14"] * 2,
    ]


def test_leaving_prolongs_an_intrusion_and_the_same_crowd_again_is_not_worse():
    def leave(grouping, second):
        if second == 50:
            grouping.note(left := event("zone_left", 50), left.time)

    events = [event(at_s=at_s + count, people=count + 1) for at_s in (0, 100, 200) for count in range(2)]
    assert causes(play(events, 300, on_second=leave)[1]) == [("opened", 0), ("worse", 30), ("opened", 200)]


@given(st.lists(st.tuples(st.integers(0, 59), st.integers(1, 7)), min_size=1, max_size=60))
def test_ten_busy_minutes_of_up_to_seven_people_make_at_most_three_messages(steps):
    times_s = [sum(gap_s for gap_s, _ in steps[1 : index + 1]) for index in range(len(steps))]
    incidents, messages = play([event(at_s=at_s, people=n) for at_s, (_, n) in zip(times_s, steps, strict=True)], 600)
    assert (len(incidents), causes(messages)[0], len(messages) <= 3) == (1, ("opened", 0), True)


@pytest.mark.parametrize(("state", "reminders"), [("open", [("reminder", 600)]), ("acknowledged", [])])
def test_an_incident_that_nobody_acknowledges_gets_one_reminder(state, reminders):
    def handle(grouping, second):
        if second == 5:
            grouping.latest["gate", "Exclusion"].state = IncidentState(state)

    assert causes(play([event()], 2000, on_second=handle)[1]) == [("opened", 0), *reminders]


@pytest.mark.parametrize(("back_s", "reminders"), [(100, []), (1000, [("reminder", 600)])])
def test_outages_join_one_incident_that_lasts_while_the_camera_is_down(back_s, reminders):
    events = [event("camera_offline", at_s, reason="no route") for at_s in (0, 40)]
    (incident,), messages = play(events, 1400, {*range(10), *range(40, back_s + 1)})
    assert ((incident.ended - START).seconds, causes(messages)) == (back_s + 60, [("opened", 0), *reminders])
    assert message_text(messages[0], SiteSettings(time_zone="UTC"), START + timedelta(days=1)) == (
        "gate: the camera is offline (no route), 1 Jun 01:14"
    )


def test_a_summary_names_the_latest_incidents_and_counts_the_rest():
    _, messages = play([event(at_s=61 * index) for index in range(12)], 700)
    heading, newest, *_, rest = summary_text(messages, SITE, START).splitlines()
    assert (heading, newest, rest) == (
        "Riverside: 12 incidents since 02:14",
        "gate: 1 person in Exclusion, 02:25",
        "and 2 earlier",
    )


def test_a_disarming_ends_when_the_clock_is_set_back_too():
    disarming = Disarming(id="1", by="me", since=START, until=START + timedelta(hours=1))
    assert [disarming.holds_at(START + timedelta(hours=hours)) for hours in (-1e5, 0, 1)] == [False, True, False]


@pytest.mark.parametrize(
    ("xs", "alerts_at"),
    [
        pytest.param([100] * 30, None, id="the same thing"),
        pytest.param([100, 103, 98, 140, 100] * 6, None, id="with a box that jumps"),
        pytest.param([300] * 30, 3, id="another place"),
        pytest.param([20, 60, 80, 100] + [100] * 26, 3, id="someone who walked there"),
        pytest.param([100] * 20 + [120, 130, 140, 150], 22, id="someone who appeared there, and then moved"),
    ],
)
def test_only_what_stays_motionless_at_a_false_alarm_is_silent(xs, alerts_at):
    motion, alerted = Motion([(0.1, 0.1, 0.14, 0.2)]), []
    blank = FrameResult(source="gate", frame=0, width=1000, height=1000, windows=0, cpu_ms=0, detections=[])
    for index, x in enumerate(xs):
        found = Detection(label="person", score=0.9, box=(x, 100, x + 40, 200), track_id=7)
        released = motion.follow(blank.model_copy(update={"detections": [found]}))
        if released or (index == 3 and not motion.holds_back(event(track_id=7))):
            alerted.append(index)
    assert alerted == ([] if alerts_at is None else [alerts_at])
