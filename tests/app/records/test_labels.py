"""Counts, events and topics by label. People's figures never hold anything else."""

import json

from app.delivery.topics import Topics
from app.domain.checkpoint import Checkpoint
from app.domain.destinations import Destination
from app.domain.events import EventDetails
from app.domain.results import Detection, FrameResult, ZoneState
from app.domain.shapes import Zone
from app.domain.streams import StreamSpec
from app.records import reports
from app.store import counts, events
from app.store.streams import StoredStream
from app.supervision.status import Stream
from tests.app.records.test_records import DOOR, NOW_MS, records  # noqa: F401

MIXED = DOOR.model_copy(update={"labels": ["vehicle", "person"]})
ROAD = DOOR.model_copy(update={"id": "2", "name": "road", "labels": ["vehicle", "plant"]})
LEFT = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]
ZONES = [
    Zone(name="yard", polygon=LEFT, labels=["person", "vehicle"]),
    Zone(name="bay", polygon=LEFT, labels=["vehicle"]),
]
SPEC = StreamSpec(name="gate", source="a.mp4", zones=ZONES, lines=[MIXED, ROAD])
SEEN = [("person", 10), ("person", 80), ("vehicle", 10), ("vehicle", 20)]
RESULT = FrameResult(
    source="gate",
    frame=0,
    width=100,
    height=100,
    windows=0,
    cpu_ms=0,
    detections=[Detection(label=label, score=1, box=(x, 10, x + 9, 50)) for label, x in SEEN],
    zones=[ZoneState(name="yard", people=3, armed=True), ZoneState(name="bay", people=2, armed=True)],
)


def test_a_line_counts_each_label_apart_and_keeps_its_people_through_an_edit(records):  # noqa: F811
    records.run(counts.follow_lines, "gate", [DOOR], NOW_MS)
    records.run(counts.add_crossing, "gate", DOOR, "person", "in", NOW_MS)
    records.run(counts.follow_lines, "gate", SPEC.lines, NOW_MS + 1000)
    for line, label in (MIXED, "vehicle"), (MIXED, "vehicle"), (ROAD, "vehicle"), (ROAD, "plant"):
        records.run(counts.add_crossing, "gate", line, label, "in", NOW_MS + 2000)
    totals = records.run(reports.line_totals, "gate", SPEC.lines, NOW_MS + 3000)
    history = records.run(reports.history, "gate", SPEC.lines, NOW_MS, NOW_MS + 3000)
    for lines in totals, history.lines:
        found = [(line.inward, {label: each.inward for label, each in line.labels.items()}) for line in lines]
        assert found == [(1, {"person": 1, "vehicle": 2}), (2, {"vehicle": 1, "plant": 1})]
    assert (totals[0].unwatched_s, totals[0].labels["vehicle"].unwatched_s, history.crossings[0].inward) == (3, 2, 3)

    records.run(counts.follow_lines, "gate", [DOOR], NOW_MS + 3000)
    door, *retired = records.run(reports.history, "gate", [DOOR], NOW_MS, NOW_MS + 4000).lines
    assert (door.inward, [list(line.labels) for line in retired]) == (1, [["vehicle"], ["vehicle", "plant"]])


def test_events_are_chosen_by_label_and_those_from_before_labels_are_of_people(records):  # noqa: F811
    for fields in {"track_id": 1}, {"track_id": 2, "label": "vehicle"}, {"track_id": 3, "label": "person"}, {}:
        records.run(events.add, "gate", NOW_MS, EventDetails(type="zone_entered", **fields))
    pages = (records.run(events.page, events.Selection(label=label)) for label in ("person", "vehicle"))
    assert [[event.id for event in page] for page in pages] == [[1, 3], [2]]


def test_head_counts_go_by_label():
    now = reports.present_counts(RESULT, SPEC, [])
    assert (now.people, now.labels) == (2, {"person": 2, "plant": 0, "vehicle": 2})
    assert [(zone.people, zone.labels) for zone in now.zones] == [(1, {"person": 1, "vehicle": 2}), (2, {"vehicle": 2})]


def test_each_label_has_topics_of_its_own_that_home_assistant_discovers(monkeypatch):
    monkeypatch.setattr(Stream, "current", RESULT)
    stream, topics = (
        Stream(StoredStream(SPEC, False), None, Checkpoint()),
        Topics(Destination(name="a", url="mqtt://a")),
    )
    messages = topics.retained(stream, {"1": {"person": (1, 0, 0), "vehicle": (7, 0, 0)}})
    states = {topic.removeprefix("mspw/gate/"): text for topic, text in messages.items()}
    expected = {"people": "2", "zones/yard/people": "1", "lines/door/in": "1", "lines/door/labels/vehicle/in": "7"}
    expected |= {
        "labels/plant/count": "0",
        "zones/yard/labels/vehicle/count": "2",
        "zones/bay/labels/vehicle/occupied": "ON",
    }
    assert expected.items() <= states.items() and states.keys().isdisjoint({"zones/bay/people", "lines/road/in"})
    configs = [json.loads(text) for topic, text in messages.items() if topic.startswith("homeassistant/")]
    assert len({each["unique_id"] for each in configs}) == len({each["name"] for each in configs}) == len(configs)
    units = {each["name"]: each.get("unit_of_measurement") for each in configs}
    assert (units["door in"], units["door vehicle in"]) == ("people", None)
