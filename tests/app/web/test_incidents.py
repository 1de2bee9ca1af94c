"""Incidents and disarming, as a guard, a reader and an admin meet them."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.app.support.server import eventually
from tests.app.support.yard import EVERYWHERE, GATE
from tests.app.web.pages import MARKUP, PHONE, field, press


@pytest.fixture
def token(server):
    """Makes a token with a role. Afterwards they are revoked, and the site is armed."""
    made = []

    def token(name, role):
        made.append(server.http.post("/v1/tokens", json={"name": name, "role": role}).json())
        return made[-1]["token"]

    yield token
    server.http.delete("/v1/disarm")
    for each in made:
        server.http.delete(f"/v1/tokens/{each['id']}")


def incidents_of(server, stream):
    return server.http.get("/v1/incidents", params={"stream": stream}).json()["incidents"]


def test_a_guard_handles_an_incident_which_a_reader_only_sees_and_the_audit_tells(server, token, visit):
    page = visit(token=token("Night guard", "guard"), **PHONE)
    expect(page.get_by_role("navigation").get_by_role("link")).to_contain_text(["Live", "Incidents", "Events"])
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)
    server.add("alarmed", "person.mp4", loop=True, fps=5, zones=[{"name": MARKUP, "polygon": EVERYWHERE}])
    row = page.locator(".alarm li", has_text="alarmed")
    expect(row).to_contain_text(f"1 person in {MARKUP}")
    expect(row.locator("img")).to_have_js_property("naturalWidth", 192)
    expect(page).to_have_title(re.compile(r"^\(\d+\) "))
    assert row.bounding_box()["y"] < page.locator("a.camera").bounding_box()["y"]
    row.get_by_role("button", name="Acknowledge").tap()
    expect(row).to_have_count(0)

    page.goto("/#/incidents?show=acknowledged&stream=alarmed")
    page.get_by_role("link", name="handled by Night guard").tap()
    (incident,) = incidents_of(server, "alarmed")
    eventually(lambda: server.http.get(f"/v1/incidents/{incident['id']}/clip.mp4").status_code == 200)
    page.locator("video").evaluate("video => video.play()")
    expect(page.locator("video")).to_have_js_property("videoWidth", 192)
    expect(page.locator(".feed")).to_contain_text("someone entered")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for button in "Reopen", "False alarm", "Keep":
        press(page, button)
    expect(page.locator(".status .chip")).to_have_text(["False alarm", "Kept"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download evidence").tap()
    assert "clip.mp4" in zipfile.ZipFile(download.value.path()).namelist()
    press(page, "Stop keeping")
    expect(page.locator(".status .chip")).to_have_text(["False alarm"])

    reader = visit(f"incidents/{incident['id']}", token("wall", "read"))
    expect(reader.get_by_text("Only guards and admins may watch")).to_be_visible()
    expect(reader.locator("video, a[download], .panel .actions")).to_have_count(0)
    reader.goto("/#/incidents/99999999")
    expect(reader.get_by_text("That incident is not kept")).to_be_visible()

    audit = visit("settings/audit").locator(".rows li")
    expect(audit.filter(has_text=f"Acknowledged incident {incident['id']}")).to_contain_text("Night guard")
    expect(audit.filter(has_text="Added the camera alarmed")).to_have_count(1)


def test_disarming_counts_down_on_every_page_until_it_is_armed_again(server, token, visit):
    def disarmed():
        return server.http.get("/v1/disarm").json()["disarmed"]

    aside = {"name": "aside", "polygon": [[0.8, 0], [1, 0], [1, 0.2]]}
    (zone,) = server.add("paused", "person.mp4", loop=True, fps=1, zones=[aside], lines=[GATE])["zones"]
    wrong_clock = "2001-02-03T04:05:06"
    page = visit("camera/paused", token("Pat", "guard"), prepare=lambda page: page.clock.install(time=wrong_clock))
    press(page, "Disarm")
    expect(field(page, "What").locator(":checked")).to_have_text("paused")
    field(page, "What").select_option(label="aside on paused")
    field(page, "For").select_option(label="15 min")
    press(page, "Disarm")
    expect(page.locator(".disarmed")).to_contain_text(re.compile(r"Disarmed: aside on pausedUntil \d\d:\d\d, by Pat"))
    expect(page.locator(".rows li", has_text="aside")).to_contain_text("disarmed")
    assert [(each["streams"], each["zones"]) for each in disarmed()] == [(["paused"], [zone["id"]])]
    page.get_by_role("link", name="Events", exact=True).click()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"^14:\d\d$"))
    press(page, "Arm now")
    expect(page.locator(".disarmed")).to_have_count(0)
    assert disarmed() == []
