import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cli import main
from app.protocol.clip_file import plays_in_browsers
from app.review.footage import UNDATED, Footage
from app.review.rules_file import read_rules
from app.review.stretches import cut
from tests.app.support.media import scene, write_video
from tests.support.manual import examples

EMPTY, PEOPLED = scene(empty=True), [scene(step) for step in range(8)]
ZONE = {"name": "<b>Yard", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def visits(path, seconds, *spans, **options):
    """Two frames a second, with someone there in each span of seconds."""
    is_there = (any(start <= index / 2 < end for start, end in spans) for index in range(2 * seconds))
    return write_video(path, [PEOPLED[i % 8] if each else EMPTY for i, each in enumerate(is_there)], fps=2, **options)


@pytest.fixture
def review(tmp_path, monkeypatch, capsys):
    """The recordings of `incidents.json`, or the line of a refusal. Threads stand in for processes."""
    monkeypatch.chdir(tmp_path)
    in_threads = lambda count, _, begin, arguments: ThreadPoolExecutor(count, "", begin, arguments)  # noqa: E731
    monkeypatch.setattr("app.review.stretches.ProcessPoolExecutor", in_threads)

    def run(*arguments, rules=None, status=0, out="out"):
        if rules:
            Path("rules.json").write_text(json.dumps(rules, indent="\t"), encoding="utf-8-sig")
        assert main(["review", *map(str, arguments), "--out", out, *["--rules", "rules.json"] * bool(rules)]) == status
        facts = Path(out, "incidents.json")
        return json.loads(facts.read_text())["recordings"] if facts.exists() else capsys.readouterr().err

    return run


def test_the_example_in_the_docs_arms_a_night_zone_by_the_recordings_clock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, command), (_, rules) = examples("docs/review.md")
    Path("rules.yaml").write_text(rules)
    visits("night.mp4", 30, (20, 25))
    assert main(shlex.split(command)[1:]) == 0
    (incident,) = json.loads(Path("night/incidents.json").read_text())["recordings"][0]["incidents"]
    assert incident["text"] == "1 person in Yard" and incident["started"].startswith("2027-01-04T22:30:2")
    assert Path("night/1.jpg").stat().st_size and "Mon 04 Jan, 22:30:2" in Path("night/index.html").read_text()
    with av.open("night/1.mp4") as clip:
        assert 2 * 18 <= len(list(clip.decode(video=0))) <= 2 * 23


@pytest.mark.parametrize(("recorded", "count"), [("2027-07-01T16:59:30Z", 0), ("2027-07-01T17:00:00Z", 1)])
def test_the_metadata_gives_the_date(review, recorded, count):
    with av.open(visits("plain.mp4", 10, (3, 8))) as plain, av.open("dated.mp4", "w") as dated:
        dated.metadata["creation_time"] = recorded
        stream = dated.add_stream_from_template(plain.streams.video[0])
        for packet in (each for each in plain.demux() if each.size):
            packet.stream = stream
            dated.mux(packet)
    rules = {"time_zone": "Europe/London", "zones": [ZONE | {"schedule": [{"start": "18:00", "end": "06:00"}]}]}
    assert len(review("dated.mp4", rules=rules)[0]["incidents"]) == count
    assert "give --start" in review("plain.mp4", rules=rules, status=1, out="other")


@pytest.mark.parametrize("limit", [{}, {"loiter_s": 6}])
def test_cutting_a_recording_for_two_cores_changes_no_incident(review, limit):
    video = visits("long.mp4", 400, (20, 30), (196, 210), (320, 330))
    rules = {"zones": [ZONE | limit]}
    found = (review(video, "--workers", n, rules=rules, out=str(n))[0]["incidents"] for n in (1, 2))
    one, two = ([each for each in incidents if each["zone"]] for incidents in found)  # the empty yard is also frozen
    assert [each["start_s"] for each in one] == pytest.approx(
        [s + limit.get("loiter_s", 0) for s in (22, 198, 322)], abs=2
    )
    assert [each["start_s"] for each in two] == pytest.approx([each["start_s"] for each in one], abs=1)
    assert all(each["picture"] for each in two) and "&lt;b&gt;Yard" in Path("2/index.html").read_text()


def test_files_follow_each_other_and_one_that_is_broken_is_named(review):
    Path("day").mkdir()
    visits("day/1.mp4", 10)
    visits("day/2.avi", 10, (3, 8), codec="mjpeg", pix_fmt="yuvj420p")
    Path("day/3.mp4").write_text("no video")
    first, second = review("day", "--start", "2027-01-04T08:00Z", status=1)
    assert (first["incidents"], len(second["incidents"])) == ([], 1)
    assert (datetime.fromisoformat(second["started"]) - datetime(2027, 1, 4, 8, tzinfo=UTC)).seconds == 10
    assert plays_in_browsers(Path("out/1.mp4")) and "day/3.mp4" in Path("out/index.html").read_text()
    assert "not an empty folder" in review("day", status=1, out="day")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"zones": [ZONE | {"polygon": [[0, 0], [640, 0], [0, 480]]}]}, "not in pixels"),
        ({"zones": [ZONE], "zoens": []}, "zoens"),
        ({"zones": [ZONE], "time_zone": "London"}, "time_zone"),
        ({"zones": [ZONE | {"alert": False}]}, "no zone or line"),
        ({"zones": [ZONE | {"labels": ["vehicle"]}]}, "a model that finds vehicle"),
        ([ZONE], "a stream's settings"),
    ],
)
def test_a_mistake_in_the_rules_is_one_line(review, rules, message):
    (line,) = review(visits("yard.mp4", 1), rules=rules, status=1).splitlines()
    assert message in line


def test_a_stream_as_the_api_gives_it_is_a_rules_file(tmp_path):
    reply = {"name": "gate", "source": "rtsp://a:***@b/", "state": "live", "people": 1, "fps": 5, "zones": [ZONE]}
    (file := tmp_path / "gate.json").write_text(json.dumps(reply))
    assert (read_rules(file).spec.name, read_rules(file).spec.fps) == ("gate", 5)


@given(st.lists(st.floats(0, 20_000), min_size=1, max_size=4), st.integers(1, 16))
def test_stretches_cover_each_recording_once_and_begin_at_key_frames(durations, cores):
    recordings = [Footage(Path(str(i)), UNDATED, each, range(0, int(each) + 1, 50)) for i, each in enumerate(durations)]
    stretches = cut(recordings, read_rules(None), cores)
    for footage in recordings:
        own = [each for each in stretches if each.footage is footage]
        assert [0, *(each.end_s for each in own)] == [*(each.start_s for each in own), float("inf")]
        assert all(each.lead_in_s % 50 == 0 and each.lead_in_s <= max(each.start_s - 20, 0) for each in own)
    assert len(stretches) >= cores or sum(durations) < 180 * (cores + len(durations)) * 2
