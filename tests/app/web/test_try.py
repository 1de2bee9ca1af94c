"""Trying a photo or a video."""

from playwright.sync_api import expect

from tests.app.support.media import encoded, scene
from tests.app.web.pages import field, hold, next_refresh, press, until


def choose(page, name, content, kind="image/jpeg"):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": kind, "buffer": content})


def test_try_a_photo_and_a_video(server, visit):
    page = visit("try")
    choose(page, "notes.txt", b"no picture", "text/plain")
    expect(page.locator(".problem")).to_have_text("notes.txt: This is neither a photo nor a video in a known format.")
    choose(page, "empty.jpg", b"")
    expect(page.locator(".problem")).to_have_text("empty.jpg: The file is empty.")
    choose(page, "me.jpg", encoded(scene()))
    expect(page.locator(".count")).to_have_text("1 person")
    choose(page, "Tür (2).mp4", (server.media_dir / "person.mp4").read_bytes(), "video/mp4")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Tur")
    expect(page.locator(".count")).to_have_text("1 person")
    press(page, "Camera settings")
    press(page, "Remove camera")
    press(page, "Remove")
    expect(page.get_by_text("No cameras yet")).to_be_visible()
    assert list((server.media_dir / "uploaded").iterdir()) == []


def test_a_slow_upload_takes_the_screen_from_neither_a_newer_one_nor_a_form(server, visit):
    page = visit("try")
    photos, videos = hold(page, "**/v1/detect"), hold(page, "**/v1/videos?*")
    choose(page, "older.jpg", encoded(scene(empty=True)))
    choose(page, "newer.jpg", encoded(scene()))
    until(page, lambda: len(photos) == 2)
    photos[1].continue_()
    expect(page.locator(".outcome .camera")).to_contain_text("newer.jpg")
    with page.expect_response("**/v1/detect"):
        photos[0].continue_()
    next_refresh(page)
    expect(page.locator(".outcome .camera")).to_contain_text("newer.jpg")

    choose(page, "late.mp4", (server.media_dir / "person.mp4").read_bytes(), "video/mp4")
    page.get_by_role("link", name="Settings", exact=True).click()
    field(page, "Days to keep").fill("77")
    until(page, lambda: videos)[0].continue_()
    expect(page.get_by_role("status")).to_have_text("late.mp4 now plays as the trial late.")
    expect(field(page, "Days to keep")).to_have_value("77")
