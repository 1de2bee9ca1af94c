"""A camera's chart, and the events page."""

import re
from datetime import datetime, timedelta

from playwright.sync_api import expect
from pytest import approx

from tests.app.support.yard import EVERYWHERE, GATE, play_walk
from tests.app.web.pages import field, press, rewrite


def today(server):
    return server.http.get("/v1/site").json()["local_time"][:10]


def test_a_minutes_gap_can_be_seen_and_pointed_at_and_a_date_can_be_typed(server, visit):
    def one_gap(history):
        start = datetime.fromisoformat(history["since"]) + timedelta(hours=10)
        gap = {"start": start.isoformat(), "end": (start + timedelta(minutes=1)).isoformat()}
        return history | {"gaps": [gap], "unwatched_s": 60, "added": None}

    server.add("charted", "person.mp4", loop=True, fps=2)
    page = visit("camera/charted", locale="en-US", prepare=lambda page: rewrite(page, "**/history?*", one_gap))
    expect(page.locator(".charts")).to_be_visible()
    asked = set()
    page.on("request", lambda request: asked.update(re.findall(r"history\?since=(\d+)", request.url)))
    field(page, "Day").press_sequentially("06152024", delay=30)
    expect(page).to_have_url(re.compile(r"charted\?day=2024-06-15$"))
    expect(field(page, "Day")).to_have_value("2024-06-15")
    gap = page.get_by_role("button", name="Not watched from")
    gap.hover()
    expect(page.locator(".pointed")).to_have_text("Not watched from 10:00 to 10:01 (1 min)")
    assert min(gap.bounding_box()["width"], gap.bounding_box()["height"]) >= 10
    assert min(asked) == "2024"
    press(page, "Earlier")
    expect(field(page, "Day")).to_have_value("2024-06-14")


def test_the_time_before_a_camera_was_added_is_neither_watched_nor_a_gap(server, visit):
    def added_late(history):
        at = {
            hours: (datetime.fromisoformat(history["since"]) + timedelta(hours=hours)).isoformat() for hours in (15, 20)
        }
        return history | {"added": at[15], "until": at[20], "gaps": [], "unwatched_s": 0}

    server.add("newcomer", "person.mp4", loop=True, fps=1)
    page = visit(prepare=lambda page: rewrite(page, "**/history?*", added_late))
    expect(page.locator(".coverage")).to_have_text("Today: watched since it was added at 15:00")
    strip, watched = (page.locator(part).bounding_box() for part in (".strip", ".strip .watched"))
    assert (watched["x"] - strip["x"], watched["width"]) == approx(
        [share * strip["width"] for share in (0.75, 0.25)], abs=1
    )


def test_chart_browse_and_export_a_walk(server, visit):
    events = play_walk(server, "browsed", lines=[GATE | {"name": f"gate {number}"} for number in range(25)])
    page = visit("camera/browsed")
    expect(page.locator(".chart .mean").first).to_be_attached()
    page.get_by_role("img", name="Crossings by hour").locator("g", has=page.locator(".in:not([height='0'])")).hover()
    expect(page.locator(".pointed")).to_have_text(re.compile(r"\d\d:00 to \d\d:00: 25 in, 0 out"))

    page.locator(".panel", has_text="Latest events").get_by_role("link", name="See all").click()
    expect(page.locator(".feed li")).to_have_count(24)
    press(page, "Older")
    expect(page.locator(".feed li")).to_have_count(len(events))
    field(page, "Zone or line").select_option("crane")
    expect(page.locator(".feed li")).to_have_count(2)
    field(page, "Type").select_option("zone_entered")
    expect(page.locator(".feed li")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 2
    page.locator(".feed li").click()
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 384)


def test_todays_events_are_live_in_the_address_and_outlast_their_camera(server, visit):
    server.add("passing", "person.mp4", loop=True, fps=5)
    page = visit("events")
    field(page, "Camera").select_option("passing")
    field(page, "Type").select_option("zone_entered")
    field(page, "Day").fill(today(server))
    page.reload()
    expect(page.get_by_text("No events.")).to_be_visible()
    chosen = [field(page, label).input_value() for label in ("Camera", "Type", "Day")]
    assert chosen == ["passing", "zone_entered", today(server)]
    server.http.patch("/v1/streams/passing", json={"zones": [{"name": "all", "polygon": EVERYWHERE}]})
    expect(page.locator(".feed li")).to_contain_text("all: someone entered")

    server.clear()
    page = visit("events")
    field(page, "Camera").select_option(label="passing (removed)")
    expect(page.locator(".feed li").last).to_contain_text("all: someone entered")
