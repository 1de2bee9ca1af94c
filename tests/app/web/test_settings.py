"""The site's settings, and where alerts go."""

import pytest
from playwright.sync_api import expect

from tests.app.support.receivers import Webhook
from tests.app.support.server import eventually
from tests.app.web.pages import complaint, field, press


@pytest.fixture
def site(server):
    """Reads the site's settings, which are put back afterwards."""
    before = server.http.get("/v1/site").json()
    yield lambda: server.http.get("/v1/site").json()
    server.http.patch("/v1/site", json=before).raise_for_status()


def test_a_new_site_is_offered_the_browsers_time_zone(site, visit):
    page = visit(timezone_id="Europe/Lisbon")
    expect(field(page, "Time zone")).to_have_value("Europe/Lisbon")
    field(page, "Time zone").fill("Lisbon")
    press(page, "Confirm")
    expect(complaint(page, "Time zone")).to_contain_text("No such time zone")
    field(page, "Time zone").fill("Europe/Lisbon")
    press(page, "Confirm")
    expect(page.get_by_text("Set up this site")).to_have_count(0)
    assert site()["time_zone"] == "Europe/Lisbon"


def test_keeping_less_asks_first_and_a_stale_save_is_told(server, site, visit):
    page = visit("settings", timezone_id="Asia/Tokyo")
    days = field(page, "Keep events for (days)")
    days.fill("20")
    press(page, "Use Asia/Tokyo")
    server.http.patch("/v1/site", json={"retention_mb": 900})
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("older than 20 days")
    assert site()["retention_days"] == 30
    press(page, "Delete and save")
    expect(field(page, "Disk for events (MB)")).to_have_value("900")
    assert (site()["retention_days"], site()["time_zone"]) == (20, "Asia/Tokyo")

    days.fill("5000")
    press(page, "Save")
    expect(complaint(page, "Keep events for (days)")).to_have_text("This can be at most 3650.")
    days.fill("50")
    server.http.patch("/v1/site", json={"retention_days": 30})
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("Not saved")


def test_add_a_webhook_test_it_and_remove_it(server, visit):
    page = visit("settings/alerts")
    with Webhook() as hook:
        press(page, "Add")
        field(page, "Name").fill("office")
        field(page, "Address").fill(hook.url)
        press(page, "Save")
        expect(page.locator("dialog code")).to_contain_text("whsec_")
        press(page, "Close")
        press(page, "Test office")
        expect(page.get_by_role("status")).to_contain_text("on its way")
        assert eventually(hook.events)[0]["type"] == "test"
    press(page, "Edit office")
    press(page, "Remove")
    press(page, "Remove")
    expect(page.locator(".rows li")).to_have_count(0)
