"""Drawing zones and lines, and setting their rules."""

import pytest
from playwright.sync_api import expect

from tests.app.support.cameras import HttpCamera
from tests.app.support.server import eventually
from tests.app.support.yard import CRANE, EVERYWHERE
from tests.app.web.pages import MARKUP, PHONE, complaint, drag, field, flat, live_picture, mark, press, swipe

SQUARE = [[0.2, 0.2], [0.6, 0.2], [0.6, 0.6], [0.2, 0.6]]


def near(points):
    return pytest.approx(flat(points), abs=0.01)


def corners(page):
    places = "handles => handles.flatMap(({style}) => [style.left, style.top].map(each => parseFloat(each) / 100))"
    return page.locator(".handle:not(.whole)").evaluate_all(places)


def test_draw_a_zone_and_see_its_event_and_count(server, visit):
    server.add("drawn", "person.mp4", loop=True, fps=5, models=["person", "vehicle"])
    page, outline = visit("camera/drawn"), [(0.1, 0.5), (0.6, 0.5), (0.45, 0.7), (0.6, 0.95), (0.1, 0.95)]
    live_picture(page)
    press(page, "Draw zone")
    field(page, "Name").fill(MARKUP)
    press(page, "Save")
    expect(page.locator(".complaint:visible")).to_have_text("Mark at least three corners on the picture.")
    page.evaluate("scrollTo(0, 0)")
    mark(page, *outline)
    field(page, "Crowded above").fill("4")
    field(page, "Vehicle").check()
    field(page, "Loitering after (s)").fill("90000")
    press(page, "Save")
    expect(complaint(page, "Loitering after (s)")).to_have_text("The loitering limit can be at most 24 hours.")
    field(page, "Loitering after (s)").fill("90")
    field(page, "Lying still for (s)").fill("20")
    field(page, "Near moving plant (m)").fill("3")
    press(page, "Save")
    expect(page.get_by_role("group", name="Applies to")).to_contain_text("need it to look for: plant")
    field(page, "Near moving plant (m)").fill("")
    page.get_by_label("Raise alerts").uncheck()
    page.get_by_text("Fewer false alarms").click()
    field(page, "Shortest visit (s)").fill("0.5")
    field(page, "Least score, 0 to 1").fill("0.3")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text(
        "Only records loitering after 1 min 30 s, more than 4, someone down for 20 s"
    )
    expect(page.locator(".rows li")).to_contain_text("1 inside")
    expect(page.locator(".feed li").first).to_contain_text(f"{MARKUP}: someone entered")
    (zone,) = server.stream("drawn")["zones"]
    assert flat(zone["polygon"]) == near(outline)
    assert (zone["max_people"], zone["labels"]) == (4, ["person", "vehicle"])
    assert (zone["alert"], zone["dwell_s"], zone["min_score"]) == (False, 0.5, 0.3)

    press(page, f"Edit {MARKUP}")
    press(page, "Delete")
    press(page, "Delete")
    expect(page.locator(".rows li")).to_have_count(0)
    eventually(lambda: server.stream("drawn")["zones"] == [])


def test_a_zone_is_reshaped_as_in_a_drawing_tool(server, visit):
    server.add("reshaped", "person.mp4", loop=True, fps=2, zones=[{"name": "pit", "polygon": SQUARE}])
    page = visit("camera/reshaped")
    live_picture(page)
    press(page, "Edit pit")
    drag(page, (0.4, 0.4), (0.99, 0.5))
    at_the_edge = [[x + 0.4, y + 0.1] for x, y in SQUARE]
    assert corners(page) == near(at_the_edge)
    mark(page, (0.8, 0.15))
    assert corners(page) == near([at_the_edge[0], (0.8, 0.15), *at_the_edge[1:]])
    drag(page, (0.6, 0.7), (0.5, 0.8))
    drag(page, (0.1, 0.1), (0.2, 0.4))
    assert corners(page)[-2:] == near([(0.5, 0.8)])
    assert len(corners(page)) == 10

    press(page, "Undo")
    assert corners(page) == near([at_the_edge[0], (0.8, 0.15), *at_the_edge[1:]])
    for _ in range(2):
        page.keyboard.press("Control+z")
    assert corners(page) == near(SQUARE)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()

    drag(page, SQUARE[0], (0.8, 0.3))
    press(page, "Save")
    expect(page.locator(".complaint:visible")).to_have_text("The outline crosses itself. Move a corner, or undo.")
    press(page, "Remove corner")
    page.get_by_role("button", name="Corner 1").press("ArrowRight")
    press(page, "Save")
    expect(page.locator(".rows li")).to_be_visible()
    assert flat(server.stream("reshaped")["zones"][0]["polygon"]) == near([(0.62, 0.2), *SQUARE[2:]])


def test_a_line_is_drawn_by_touch_and_a_swipe_adds_nothing(server, visit):
    server.add("touched", "person.mp4", loop=True, fps=2)
    page = visit("camera/touched", **PHONE)
    live_picture(page)
    press(page, "Draw line")
    swipe(page, (0.2, 0.5), (0.6, 0.5))
    assert corners(page) == []
    mark(page, (0.8, 0.2), (0.8, 0.9), touch=True)
    swipe(page, (0.8, 0.55), (0.6, 0.45))
    press(page, "Swap in and out")
    field(page, "Name").fill("gate")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text("0 in, 0 out")
    assert flat(server.stream("touched")["lines"][0]["points"]) == near([(0.6, 0.8), (0.6, 0.1)])


def test_with_no_picture_taps_are_not_stored(server, visit):
    with HttpCamera() as camera:
        server.add("unseen", camera.url("/nothing"))
        page = visit("camera/unseen")
        press(page, "Draw zone")
        expect(page.locator(".notice")).to_contain_text("no picture to draw on")
        mark(page, *SQUARE)
        field(page, "Name").fill("blind")
        press(page, "Save")
        expect(page.locator(".complaint:visible")).to_contain_text("three corners")


def test_two_admins_shapes_both_hold_or_the_stale_one_is_told(server, visit):
    def edit_behind_the_page(**fields):
        server.http.patch("/v1/streams/shared", json=fields).raise_for_status()

    (crane,) = server.add("shared", "person.mp4", loop=True, fps=1, zones=[CRANE])["zones"]
    page, other = visit("camera/shared"), {"name": "other", "polygon": EVERYWHERE}
    press(page, "Edit crane")
    edit_behind_the_page(zones=[crane, other])
    field(page, "Name").fill("other")
    press(page, "Save")
    expect(complaint(page, "Name")).to_have_text("This camera already has one named 'other'.")
    field(page, "Name").fill("hoist")
    with page.expect_request(lambda sent: sent.method == "PATCH") as sent:
        press(page, "Save")
    assert sent.value.headers["if-match"]
    press(page, "Edit hoist")
    hoist, other = server.stream("shared")["zones"]
    assert (hoist, other["name"]) == (crane | {"name": "hoist"}, "other")

    edit_behind_the_page(zones=[hoist | {"name": "lift"}, other])
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("Not saved: someone else has changed hoist")
    assert [zone["name"] for zone in server.stream("shared")["zones"]] == ["lift", "other"]
