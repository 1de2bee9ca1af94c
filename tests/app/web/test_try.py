"""Trying a photo or a video."""

from pathlib import Path

from playwright.sync_api import expect

from tests.app.support.media import encoded, scene
from tests.app.web.pages import field, hold, next_refresh, press, record_tags, rewrite, tags, until


def choose(page, name, content, kind="image/jpeg"):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": kind, "buffer": content})


def test_try_a_photo_and_a_video(server, visit):
    page = visit("try")
    choose(page, "notes.txt", b"no picture", "text/plain")
    expect(page.locator(".problem")).to_have_text("notes.txt: This is neither a photo nor a video in a known format.")
    choose(page, "empty.jpg", b"")
    expect(page.locator(".problem")).to_have_text("empty.jpg: The file is empty.")
    choose(page, "plan.mp4", b"%PDF-1.7", "video/mp4")
    expect(page.locator(".problem")).to_contain_text("plan.mp4: This is not a video")
    choose(page, "me.jpg", encoded(scene()))
    expect(page.locator(".count")).to_have_text("1 person")
    choose(page, "Tür (2).mp4", (server.media_dir / "person.mp4").read_bytes(), "video/mp4")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Tur")
    expect(page.locator(".count")).to_have_text("1 person")
    press(page, "Treat it as a camera")
    press(page, "Record and alert")
    expect(page.locator(".charts")).to_contain_text("dded at")
    press(page, "Camera settings")
    press(page, "Remove camera")
    press(page, "Remove")
    expect(page.get_by_text("No cameras yet")).to_be_visible()
    assert list((server.media_dir / "uploaded").iterdir()) == []


def test_a_phones_turned_photo_is_shown_upright_with_its_gear(visit):
    def bare_headed(result):
        return result | {
            "detections": [each | {"helmet": "not_worn"} for each in result["detections"] if "vest" in each]
        }

    page = visit("try", prepare=record_tags)
    rewrite(page, "**/v1/detect?gear=true&*", bare_headed)
    choose(page, "IMG_1.HEIC", (Path(__file__).parents[1] / "media" / "scene-on-its-side.heic").read_bytes(), "")
    expect(page.locator(".count")).to_have_text("1 person")
    red, green, *_ = page.locator("canvas").evaluate(  # where the jacket is
        "c => [...c.getContext('2d').getImageData(c.width / 3, 0.4 * c.height, 1, 1).data]"
    )
    assert red - green > 70
    page.get_by_label("Check helmets and vests").check()
    expect(page.locator(".camera footer")).to_contain_text("Helmets: 1 missing · Vests: 1")
    until(page, lambda: any(tag.startswith("no helmet") for tag in tags(page)))


def test_a_slow_upload_takes_the_screen_from_neither_a_newer_one_nor_a_form(server, visit):
    page = visit("try")
    photos, videos = hold(page, "**/v1/detect?*"), hold(page, "**/v1/videos?*")
    choose(page, "older.jpg", encoded(scene(empty=True)))
    choose(page, "newer.jpg", encoded(scene()))
    until(page, lambda: len(photos) == 2)
    photos[1].continue_()
    expect(page.locator(".outcome .camera")).to_contain_text("newer.jpg")
    with page.expect_response("**/v1/detect?*"):
        photos[0].continue_()
    next_refresh(page)
    expect(page.locator(".outcome .camera")).to_contain_text("newer.jpg")

    choose(page, "late.mp4", (server.media_dir / "person.mp4").read_bytes(), "video/mp4")
    page.get_by_role("link", name="Settings", exact=True).click()
    field(page, "Days to keep").fill("77")
    until(page, lambda: videos)[0].continue_()
    expect(page.get_by_role("status")).to_have_text("late.mp4 now plays as the trial late.")
    expect(field(page, "Days to keep")).to_have_value("77")
