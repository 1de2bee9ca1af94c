"""Signing in and out, tokens, and what each role sees."""

import re

from playwright.sync_api import expect

from tests.app.support.yard import EVERYWHERE
from tests.app.web.pages import MARKUP, complaint, field, next_refresh, press


def test_signing_out_with_the_network_down_says_that_it_failed(server, visit):
    page = visit(token=None)
    field(page, "Token").fill("wrong")
    press(page, "Sign in")
    expect(complaint(page, "Token")).to_have_text("That is not a valid token.")
    field(page, "Token").fill(server.token)
    press(page, "Sign in")
    expect(page.get_by_text("No cameras yet")).to_be_visible()
    page.context.set_offline(True)
    press(page, "Sign out")
    expect(page.get_by_role("status")).to_contain_text("You are still signed in")
    expect(field(page, "Token")).to_have_count(0)
    page.context.set_offline(False)
    press(page, "Sign out")
    expect(field(page, "Token")).to_be_visible()
    page.reload()
    expect(field(page, "Token")).to_be_visible()


def test_one_failed_request_signs_nobody_out(visit):
    def fail_once_each(page):
        page.route("**/v1/session", lambda route: route.abort(), times=1)
        page.route("**/v1/streams", lambda route: route.fulfill(status=401), times=1)

    expect(visit(prepare=fail_once_each).get_by_text("No cameras yet")).to_be_visible()


def test_make_a_token_which_can_only_look_and_revoke_it(server, visit):
    server.add("read", "person.mp4", loop=True, fps=2, zones=[{"name": "all", "polygon": EVERYWHERE}])
    page = visit("settings/access")
    press(page, "New token")
    page.get_by_label("Who or what").fill(MARKUP)
    press(page, "Make token")
    secret = page.locator("dialog code").inner_text()
    press(page, "Close")
    expect(page.locator(".rows li", has_text=MARKUP)).to_contain_text("Read only")
    assert secret not in page.content()

    reader = visit("camera/read", secret)
    expect(reader.locator(".rows li")).to_contain_text("1 inside")
    expect(reader.get_by_role("button", name=re.compile("^(Draw|Edit|Camera settings|Disarm)"))).to_have_count(0)
    press(page, f"Revoke {MARKUP}")
    press(page, "Revoke")
    expect(page.locator(".rows li", has_text=MARKUP)).to_have_count(0)
    expect(field(reader, "Token")).to_be_visible()

    page.locator(".rows li", has_text="Yours").get_by_role("button").click()
    press(page, "Revoke")
    expect(page.locator("dialog .problem")).to_contain_text("MSPW_TOKEN")
    next_refresh(page)
    expect(page.locator("dialog .problem")).to_be_visible()
