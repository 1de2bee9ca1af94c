"""The site's settings, and where alerts go."""

import pytest
from playwright.sync_api import expect

from app.domain.site import SiteSettings
from tests.app.support.cameras import free_port
from tests.app.support.receivers import Webhook
from tests.app.support.yard import play_walk
from tests.app.web.pages import MARKUP, PHONE, call, complaint, field, press, rewrite


@pytest.fixture
def site(server):
    """Reads the site's settings, which start as a new site's and are put back afterwards."""
    before = server.http.get("/v1/site").json()
    server.http.patch("/v1/site", json=SiteSettings().model_dump()).raise_for_status()
    yield lambda: server.http.get("/v1/site").json()
    server.http.patch("/v1/site", json=before).raise_for_status()


def test_a_new_site_is_asked_its_name_and_offered_the_browsers_time_zone(site, visit):
    page = visit(timezone_id="Europe/Lisbon")
    expect(field(page, "Time zone")).to_have_value("Europe/Lisbon")
    field(page, "Time zone").fill("Lisbon")
    press(page, "Confirm")
    expect(complaint(page, "Time zone")).to_contain_text("No such time zone")
    field(page, "Time zone").fill("Europe/Lisbon")
    field(page, "Site name").fill(MARKUP)
    press(page, "Confirm")
    expect(page.get_by_text("Set up this site")).to_have_count(0)
    expect(page.locator(".brand")).to_have_text(MARKUP)
    assert (site()["name"], site()["time_zone"]) == (MARKUP, "Europe/Lisbon")


def test_keeping_less_asks_first_and_a_stale_save_is_told(server, site, visit):
    page = visit("settings", timezone_id="Asia/Tokyo")
    rewrite(page, "**/excess?retention_days=20&*", lambda _: {"events": 1234, "incidents": 1, "pictures_mb": 310.4})
    days = field(page, "Days to keep")
    expect(page.get_by_text("MB are used")).to_be_visible()
    days.fill("20")
    page.get_by_label("Keep a clip").uncheck()
    press(page, "Use Asia/Tokyo")
    server.http.patch("/v1/site", json={"retention_mb": 900})
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("deletes 1,234 events, 1 incident and 310 MB")
    assert site()["retention_days"] == 30
    press(page, "Delete and save")
    expect(field(page, "Disk to use (MB)")).to_have_value("900")
    assert (site()["retention_days"], site()["time_zone"], site()["clips"]) == (20, "Asia/Tokyo", False)

    days.fill("5000")
    press(page, "Save")
    expect(complaint(page, "Days to keep")).to_have_text("This can be at most 3650.")
    days.fill("50")
    server.http.patch("/v1/site", json={"retention_days": 30})
    press(page, "Save")
    expect(page.locator(".problem")).to_contain_text("Not saved")


def test_a_message_to_people_is_tested_and_an_edit_keeps_its_secret_address(server, visit):
    server.add("routed", "person.mp4", loop=True, fps=1)
    page = visit("settings/alerts")
    expect(page.get_by_text("Nobody is alerted yet")).to_be_visible()
    with Webhook(200) as phone:
        press(page, "Add")
        field(page, "Name").fill("Night guard")
        field(page, "Address").fill("my phone")
        press(page, "Save")
        expect(complaint(page, "Address")).to_contain_text("Start the address with")
        field(page, "Address").fill(phone.url.replace("http", "json"))
        press(page, "Save")
        expect(page.locator(".rows .chip")).to_have_text("Untested")
        press(page, "Edit Night-guard")
        page.get_by_text("Send only some alerts").click()
        field(page, "routed").check()
        press(page, "Save")
        expect(page.locator(".rows li")).to_contain_text("*** · only routed")
        press(page, "Test Night-guard")
        expect(page.locator(".rows .chip")).to_have_text("Up to date")
        assert (phone.paths, "a test from mspw" in phone.events()[0]["message"].lower()) == (["/alerts"], True)
    press(page, "Edit Night-guard")
    press(page, "Remove")
    press(page, "Remove")
    expect(page.locator(".rows li")).to_have_count(0)


def test_a_webhook_shows_its_key_once_and_what_it_refuses_can_be_skipped(server, visit):
    page = visit("settings/alerts")
    with Webhook(500) as hook:
        press(page, "Add")
        field(page, "Name").fill("office")
        field(page, "Send to").select_option("webhook")
        field(page, "Address").fill(hook.url)
        press(page, "Save")
        expect(page.locator("dialog code")).to_contain_text("whsec_")
        press(page, "Close")
        play_walk(server, "refused")
        expect(page.locator(".rows small.bad")).to_contain_text("500")
        expect(page.locator(".banner")).to_contain_text("Alerts are not reaching every destination")
        press(page, "Skip office")
        press(page, "Give up")
        expect(page.locator(".rows li")).not_to_contain_text("waiting")
    server.http.delete("/v1/destinations/office").raise_for_status()


def test_the_report_opens_for_chosen_days_and_can_be_emailed_on_mondays(server, visit):
    server.add("reported", "person.mp4", loop=True, fps=1)
    page = visit("report?from=2024-06-10&to=2024-06-16", **PHONE)
    field(page, "Camera").select_option("reported")
    with page.context.expect_event("response", lambda reply: "/report.html" in reply.url) as opened:
        page.get_by_role("link", name="Open the report").tap()
    assert opened.value.ok and opened.value.url.endswith("?since=2024-06-10&until=2024-06-17&stream=reported")
    page.bring_to_front()
    assert call(page, "report", "usualPeriods", [["2024-03-03"]])[0] == {
        "Last 7 days": ["2024-02-26", "2024-03-03"],
        "Last week": ["2024-02-19", "2024-02-25"],
        "Last month": ["2024-02-01", "2024-02-29"],
    }

    page.get_by_role("link", name="Alerts", exact=True).click()
    press(page, "Add")
    field(page, "Name").fill("manager")
    field(page, "Address").fill(f"mailto://127.0.0.1:{free_port()}?from=box@example.com&to=manager@example.com")
    field(page, "What to send").select_option("Only Monday's report")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text("only Monday's report")
    expect(page.get_by_text("Nobody is alerted yet")).to_be_visible()
    press(page, "Edit manager")
    field(page, "What to send").select_option("both")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text("also Monday's report")
    server.http.delete("/v1/destinations/manager").raise_for_status()
