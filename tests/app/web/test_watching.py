"""The live pictures and counts: what is not known never looks known."""

import re

from playwright.sync_api import expect

from tests.app.support.cameras import HttpCamera
from tests.app.support.yard import CRANE, EVERYWHERE, GATE
from tests.app.web.pages import PHONE, hold, live_picture, next_refresh, record_tags, rewrite, tags, until

ANY_REQUEST = re.compile("/v1/|/healthz")
ALL = {"name": "all", "polygon": EVERYWHERE}


def figure(page, label):
    return page.locator(".figure", has_text=label)


def test_a_service_that_hangs_reads_as_stale_within_four_seconds(server, visit):
    server.add("watched", "person.mp4", loop=True, fps=2, zones=[ALL])
    page = visit("camera/watched", prepare=lambda page: page.clock.install())
    expect(page.locator(".rows li")).to_contain_text("1 inside")
    expect(page.locator(".count")).to_have_text("1 person")
    expect(page.locator(".charts")).to_be_visible()
    held, polled = hold(page, ANY_REQUEST), {"streams", "incidents", "counts", "preview"}
    until(page, lambda: polled <= {route.request.url.partition("?")[0].rpartition("/")[2] for route in held})
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3)
    expect(page.locator(".viewer")).to_have_class(re.compile("stale"))
    expect(page.locator(".banner")).to_contain_text("cannot be reached")
    expect(page.locator(".status")).to_have_text("Unknown")
    expect(page.locator(".count")).to_be_empty()
    expect(page.locator(".rows li")).to_contain_text("unknown")

    page.clock.resume()
    page.route(ANY_REQUEST, lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(page.locator(".count")).to_have_text("1 person")
    expect(page.locator(".banner")).not_to_contain_text("cannot be reached")


def test_neither_a_refresh_behind_the_pictures_nor_unreadable_incidents_hide_the_cameras(server, visit):
    server.add("distant", "person.mp4", loop=True, fps=5)
    page = visit(prepare=lambda page: page.route("**/v1/incidents?*", lambda route: route.fulfill(status=507)))
    expect(page.locator(".banner")).to_contain_text("The incidents cannot be read")
    live_picture(page)
    held = hold(page, "**/v1/streams")
    until(page, lambda: held)
    started_ms = page.evaluate("Date.now()")
    until(page, lambda: page.evaluate("Date.now()") > started_ms + 3200)
    expect(page.locator(".count")).to_have_text("1 person")


def test_a_camera_never_reached_counts_unknown_and_one_for_vehicles_is_watching(server, visit):
    with HttpCamera() as camera:
        server.add("unreached", camera.url("/nothing"), lines=[GATE])
        server.add("cars", "person.mp4", loop=True, fps=2, models=["vehicle"])
        page = visit()
        expect(page.locator("a.camera", has_text="unreached")).to_contain_text("not watched for")
        expect(figure(page, "Cameras watching")).to_contain_text("1 / 2")
        expect(figure(page, "In today")).to_contain_text("\u2013unknown")
        expect(page.locator("a.camera", has_text="cars")).to_contain_text("LiveToday: ")
        page.locator("a.camera", has_text="unreached").click()
        expect(page.locator(".charts")).to_contain_text("gate: unknown")
        page.wait_for_event("requestfinished", lambda request: request.url.endswith("/counts"))
        expect(page.locator(".rows .chip")).to_have_text("unknown")


def test_controls_stay_put_while_counts_change(server, visit):
    def busy(counts):
        return counts | {"zones": [{"name": "all", "people": next(people), "armed": True}]}

    people = iter(range(1000))
    server.add("busy", "person.mp4", loop=True, fps=2, zones=[ALL])
    page = visit("camera/busy", prepare=lambda page: rewrite(page, "**/counts", busy))
    edit = page.get_by_role("button", name="Edit all")
    edit.hover()
    page.mouse.down()
    expect(page.locator(".rows .chip")).to_have_text(re.compile("^([2-9]|..) inside"))
    expect(edit).to_be_focused()
    page.mouse.up()
    expect(page.get_by_role("heading", name="Edit zone")).to_be_visible()


def test_gear_is_tagged_only_where_a_zone_requires_it(server, visit):
    def bare(preview):
        for found in preview["result"]["detections"]:
            found |= {"helmet": "not_worn", "vest": "not_worn"}
        return preview

    elsewhere = {"name": "far", "polygon": [[0.7, 0], [1, 0], [1, 1]], "require": ["vest"]}
    server.add("geared", "person.mp4", loop=True, fps=5, zones=[ALL | {"require": ["helmet"]}, elsewhere])
    page = visit("camera/geared", prepare=lambda page: (record_tags(page), rewrite(page, "**/preview?*", bare)))
    assert until(page, lambda: [tag for tag in tags(page) if tag.startswith("no ")]) == ["no helmet"]


def test_the_search_is_shown_on_demand_and_no_picture_is_fetched_unseen(server, visit):
    server.add("searched", "person.mp4", loop=True, fps=5)
    page = visit("camera/searched")
    brightness = "canvas => canvas.getContext('2d').getImageData(canvas.width - 2, 1, 1, 1).data[0]"
    canvas = live_picture(page)
    assert until(page, lambda: canvas.evaluate(brightness)) > 140
    with page.expect_response(lambda reply: "search=true" in reply.url and reply.status == 200) as reply:
        page.get_by_label("Show the search").check()
    assert reply.value.json()["stages"]
    until(page, lambda: canvas.evaluate(brightness) < 110)

    page.get_by_role("link", name="Settings", exact=True).click()
    expect(page.get_by_label("Time zone")).to_be_visible()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    next_refresh(page)
    assert not [url for url in asked if "preview" in url]


def test_on_a_phone_every_page_fits_and_names_have_room(server, visit):
    name = "a-" + "long" * 15
    server.add(name, "person.mp4", loop=True, fps=2, zones=[CRANE | {"name": "W" * 64}], lines=[GATE])
    with HttpCamera() as refuser:
        server.http.post("/v1/destinations", json={"name": name, "url": refuser.url(f"/{name}")}).raise_for_status()
        page = visit(**PHONE)
        last_to_load = {
            "live": ".coverage .watched",
            f"camera/{name}": ".charts",
            "events": ".gallery .feed, .gallery .empty",
            "incidents": ".incidents, .narrow .empty",
            "try": ".drop",
            "settings": "form",
            "settings/alerts": ".rows li",
            "settings/access": ".rows li:has-text('Yours')",
            "settings/audit": ".rows:has-text('Added the camera')",
        }
        for path, part in last_to_load.items():
            page.goto(f"/#/{path}")
            expect(page.locator(part)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            widths = page.locator(".rows .words").evaluate_all("all => all.map(words => words.offsetWidth)")
            assert min(widths, default=360) >= 170, path
        server.http.delete(f"/v1/destinations/{name}")
