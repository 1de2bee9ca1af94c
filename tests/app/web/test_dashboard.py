"""The dashboard in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.support.cameras import HttpCamera
from tests.app.support.media import encoded, scene
from tests.app.support.receivers import Webhook
from tests.app.support.server import eventually
from tests.app.support.yard import CRANE, EVERYWHERE, GATE, play_walk

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def live_picture(page):
    expect(page.locator(".viewer canvas")).to_have_attribute("data-frame", re.compile(r"\d"))
    return page.locator(".viewer canvas")


def mark(canvas, *points, touch=False):
    box = canvas.bounding_box()
    for x, y in points:
        (canvas.tap if touch else canvas.click)(position={"x": x * box["width"], "y": y * box["height"]})


def flat(points):
    return [value for point in points for value in point]


def test_sign_in_add_a_camera_see_why_it_fails_mend_it_and_sign_out(server, visit):
    page = visit(token=None)
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not a valid token")
    page.get_by_label("Token").fill(server.token)
    press(page, "Sign in")
    press(page, "Add camera")
    page.get_by_label("Name").fill("North gate")
    page.get_by_label("Address").fill("missing.mp4")
    press(page, "Add")
    expect(page.locator("dialog .problem")).to_contain_text("no such video file")
    with HttpCamera(login="admin:right") as camera:
        page.get_by_label("Address").fill(camera.url(login="admin:hunter2"))
        press(page, "Add")
        expect(page.locator(".notice")).to_contain_text("password")
        expect(page.locator(".count")).to_be_empty()
        assert "hunter2" not in page.content()
        press(page, "Camera settings")
        page.get_by_label("Address").fill(camera.url(login="admin:right"))
        page.get_by_label("person", exact=True).uncheck()
        press(page, "Save")
        expect(page.locator("dialog .problem")).to_contain_text("at least one model")
        page.get_by_label("person", exact=True).check()
        press(page, "Save")
        expect(page.locator(".count")).to_have_text("1 person")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_draw_a_zone_and_see_its_event_count_and_chart(server, visit):
    server.add("drawn", "person.mp4", loop=True, fps=5)
    page, corners = visit("camera/drawn"), [(0.1, 0.5), (0.6, 0.5), (0.6, 0.95), (0.1, 0.95)]
    canvas = live_picture(page)
    press(page, "Draw zone")
    page.get_by_label("Name").fill(MARKUP)
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("three corners")
    mark(canvas, *corners)
    page.get_by_label("Crowded above").fill("4")
    press(page, "Add hours")
    page.get_by_label("To", exact=True).fill("18:00")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text("1 inside")
    expect(page.locator(".feed li").first).to_contain_text(f"{MARKUP}: someone entered")
    (zone,) = server.stream("drawn")["zones"]
    assert flat(zone["polygon"]) == pytest.approx(flat(corners), abs=0.01)
    assert (zone["max_people"], zone["schedule"][0]["end"]) == (4, "18:00")

    page.reload()
    expect(page.locator(".chart .mean").first).to_be_attached()
    expect(page.locator(".chart .gap").first).to_be_attached()
    press(page, f"Edit {MARKUP}")
    press(page, "Delete")
    press(page, "Delete")
    expect(page.locator(".rows li")).to_have_count(0)
    eventually(lambda: server.stream("drawn")["zones"] == [])


def test_two_admins_changes_both_hold_or_the_stale_one_is_told(server, visit):
    def edit_behind_the_page(**fields):
        server.http.patch("/v1/streams/shared", json=fields).raise_for_status()

    (crane,) = server.add("shared", "person.mp4", loop=True, fps=1, zones=[CRANE])["zones"]
    page, other = visit("camera/shared"), {"name": "other", "polygon": EVERYWHERE}
    press(page, "Edit crane")
    edit_behind_the_page(zones=[crane, other])
    page.get_by_label("Name").fill("hoist")
    with page.expect_request(lambda sent: sent.method == "PATCH") as sent:
        press(page, "Save")
    assert sent.value.headers["if-match"]
    press(page, "Edit hoist")
    hoist, other = server.stream("shared")["zones"]
    assert (hoist["id"], hoist["name"], other["name"]) == (crane["id"], "hoist", "other")

    edit_behind_the_page(zones=[hoist | {"name": "lift"}, other])
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("Not saved: someone else has changed hoist")
    assert [zone["name"] for zone in server.stream("shared")["zones"]] == ["lift", "other"]

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Keep events for").fill("40")
    server.http.patch("/v1/site", json={"retention_mb": 900})
    press(page, "Save")
    expect(page.get_by_label("Disk for events")).to_have_value("900")
    page.get_by_label("Keep events for").fill("50")
    assert server.http.get("/v1/site").json()["retention_days"] == 40
    server.http.patch("/v1/site", json={"retention_days": 30, "retention_mb": 2000})
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("Not saved")


def test_on_a_phone_every_page_fits_and_a_line_is_drawn_by_touch(server, visit):
    server.add("a-" + "long" * 15, "person.mp4", loop=True, fps=2, zones=[CRANE | {"name": "W" * 64}])
    page = visit(**PHONE)
    page.locator("a.camera").tap()
    press(page, "Draw line")
    mark(live_picture(page), (0.8, 0.2), (0.8, 0.9), touch=True)
    press(page, "Swap in and out")
    page.get_by_label("Name").fill("gate")
    press(page, "Save")
    expect(page.locator(".rows li").last).to_contain_text("0 in, 0 out")
    assert flat(server.streams()[0]["lines"][0]["points"]) == pytest.approx([0.8, 0.9, 0.8, 0.2], abs=0.01)
    for tab in "Live", "Events", "Try", "Settings":
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role("link", name=tab, exact=True).tap()
        expect(page.get_by_role("heading", level=1)).to_contain_text(tab)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_search_is_shown_on_demand_and_no_picture_is_fetched_unseen(server, visit):
    server.add("searched", "person.mp4", loop=True, fps=5)
    page = visit("camera/searched")
    brightness = "canvas => canvas.getContext('2d').getImageData(canvas.width - 2, 1, 1, 1).data[0]"
    canvas = live_picture(page)
    assert canvas.evaluate(brightness) > 140
    with page.expect_response(lambda reply: "search=true" in reply.url and reply.status == 200) as reply:
        page.get_by_label("Show the search").check()
    assert reply.value.json()["stages"]
    eventually(lambda: canvas.evaluate(brightness) < 110)

    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_label("Time zone")).to_be_visible()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/v1/streams"))
    assert not [url for url in asked if "preview" in url]


def test_browse_and_export_events(server, visit):
    events = play_walk(server, "browsed", lines=[GATE | {"name": f"gate {number}"} for number in range(25)])
    page = visit("events/browsed")
    expect(page.locator(".feed li")).to_have_count(24)
    press(page, "Older")
    expect(page.locator(".feed li")).to_have_count(len(events))
    page.get_by_label("Type").select_option("zone_entered")
    expect(page.locator(".feed li")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 2
    page.locator(".feed li").click()
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 384)


def test_try_a_photo_and_a_video(server, visit):
    page = visit("try")
    chooser = page.locator("input[type=file]")
    chooser.set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no picture"})
    expect(page.locator(".problem")).to_contain_text("image")
    chooser.set_input_files({"name": "me.jpg", "mimeType": "image/jpeg", "buffer": encoded(scene())})
    expect(page.locator(".count")).to_have_text("1 person")
    video = (server.media_dir / "person.mp4").read_bytes()
    chooser.set_input_files({"name": "Tür (2).mp4", "mimeType": "video/mp4", "buffer": video})
    expect(page.get_by_role("heading", level=1)).to_contain_text("Tur")
    expect(page.locator(".count")).to_have_text("1 person")
    press(page, "Camera settings")
    press(page, "Remove camera")
    press(page, "Remove")
    expect(page.get_by_text("No cameras yet")).to_be_visible()
    assert list((server.media_dir / "uploaded").iterdir()) == []


def test_set_the_time_zone_and_a_webhook(server, visit):
    page = visit("settings", timezone_id="Europe/Lisbon")
    press(page, "Use Europe/Lisbon")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert server.http.get("/v1/site").json()["time_zone"] == "Europe/Lisbon"
    server.http.patch("/v1/site", json={"time_zone": None})
    with Webhook() as hook:
        press(page, "Add")
        page.get_by_label("Name").fill("office")
        page.get_by_label("Address").fill(hook.url)
        press(page, "Save")
        expect(page.locator("dialog code")).to_contain_text("whsec_")
        press(page, "Close")
        press(page, "Test")
        expect(page.get_by_role("status")).to_contain_text("on its way")
        assert eventually(hook.events)[0]["type"] == "test"
    server.http.delete("/v1/destinations/office")


def test_a_reader_can_only_look_and_a_lost_service_reads_as_unknown(server, visit):
    server.add("read", "person.mp4", loop=True, fps=2, zones=[{"name": "all", "polygon": EVERYWHERE}])
    reader = server.http.post("/v1/tokens", json={"name": "wall"}).json()
    page = visit("camera/read", reader["token"])
    expect(page.locator(".rows li")).to_contain_text("1 inside")
    expect(page.get_by_role("button", name=re.compile("^(Draw|Edit|Camera settings)"))).to_have_count(0)
    page.context.set_offline(True)
    expect(page.locator(".banner")).to_contain_text("cannot be reached")
    expect(page.locator(".count")).to_be_empty()
    expect(page.locator(".rows li")).to_contain_text("unknown")
    page.context.set_offline(False)
    server.http.delete(f"/v1/tokens/{reader['id']}")
    expect(page.get_by_label("Token")).to_be_visible()
