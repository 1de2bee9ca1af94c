"""Adding a camera, and changing one."""

from playwright.sync_api import expect

from tests.app.support.cameras import HttpCamera, RtspCamera
from tests.app.support.onvif import onvif_camera
from tests.app.web.pages import MARKUP, call, complaint, field, live_picture, next_refresh, press

PASSWORD = "p@ss:w/rd#?%41"


def test_add_a_camera_see_why_it_fails_and_mend_it(server, visit):
    page = visit()
    press(page, "Add camera")
    dialog = page.locator("dialog")
    dialog.get_by_label("Name").fill("North gate")
    field(page, "Address").fill("missing.mp4")
    expect(dialog.get_by_label("People Workers in any pose")).to_be_checked()
    expect(dialog.get_by_label("People, by HOG")).to_be_hidden()
    press(page, "Add")
    expect(complaint(page, "Address")).to_contain_text("There is no such video file")
    with HttpCamera(login=f"admin:{PASSWORD}") as camera:
        field(page, "Address").fill(camera.url())
        field(page, "User").fill("admin")
        field(page, "Password").fill("hunter2")
        press(page, "Add")
        expect(page.locator(".notice")).to_contain_text("password")
        expect(page.locator(".banner")).to_contain_text("North gate: wrong password")
        expect(page.locator(".banner")).not_to_contain_text("Streams with")
        expect(page.locator(".count")).to_be_empty()
        assert "hunter2" not in page.content()

        press(page, "Camera settings")
        expect(field(page, "Address")).to_have_value(camera.url())
        expect(field(page, "User")).to_have_value("admin")
        field(page, "Password").fill(PASSWORD)
        dialog.get_by_label("People Workers").uncheck()
        press(page, "Save")
        expect(dialog.get_by_role("group", name="Look for")).to_contain_text("Choose at least one")
        dialog.get_by_label("People Workers").check()
        press(page, "Save")
        expect(page.locator(".count")).to_have_text("1 person")

        press(page, "Camera settings")
        field(page, "Address").fill(camera.url().replace("http:", "https:"))
        press(page, "Save")
        expect(complaint(page, "Password")).to_have_text("The address has changed, so type the password again.")


def test_a_makers_address_is_built_and_a_second_copy_is_warned_of(server, rtsp, visit):
    page = visit()
    with RtspCamera(rtsp, "Streaming/Channels/302"):
        address = rtsp.url("Streaming/Channels/302")
        press(page, "Add camera")
        page.locator("dialog").get_by_label("Name").fill("yard")
        field(page, "Make").select_option("Hikvision")
        field(page, "Host").fill(address.split("/")[2])
        field(page, "Channel").fill("3")
        page.get_by_label("smaller stream").check()
        expect(page.locator(".caution")).to_have_count(0)
        press(page, "Add")
        expect(page.locator(".count")).to_have_text("1 person")
    assert server.stream("yard")["source"] == address

    page.get_by_role("link", name="Live", exact=True).click()
    press(page, "Add camera")
    page.locator("dialog").get_by_label("Name").fill("yard")
    field(page, "Address").fill(address.replace("://", "://someone:else@") + "/")
    expect(page.locator(".caution")).to_contain_text("already added, as yard")
    press(page, "Add")
    expect(complaint(page, "Name")).to_have_text("There is already a camera named yard.")

    hosts = [["Dahua", " nvr ", 2, False], ["Axis", "http://nvr:8080/index", 1, False], ["Reolink", "nvr:55", 4, True]]
    assert call(page, "addresses", "makersAddress", hosts) == [
        "rtsp://nvr/cam/realmonitor?channel=2&subtype=0",
        "rtsp://nvr/axis-media/media.amp?camera=1",
        "rtsp://nvr:55/h264Preview_04_sub",
    ]
    spellings = [["rtsp://a:***@NVR:554/1"], ["rtsp://nvr/1"], ["rtsp://nvr:5540/1"], ["rtsp://nvr:554/1@2"]]
    assert call(page, "addresses", "identityOf", spellings) == [
        *["rtsp://nvr/1"] * 2,
        *["rtsp://nvr:5540/1", "rtsp://nvr/1@2"],
    ]


def test_aspect_and_rotation_reshape_the_picture_and_a_stale_save_is_told(server, visit):
    def shape():
        box = live_picture(page).bounding_box()
        return round(box["width"] / box["height"], 1)

    server.add("turned", "person.mp4", loop=True, fps=5)
    page = visit("camera/turned")
    assert shape() == 1.2
    press(page, "Camera settings")
    field(page, "True shape").fill("wide")
    press(page, "Save")
    expect(complaint(page, "True shape")).to_contain_text("Give width and height, such as 16:9")
    expect(field(page, "True shape")).to_be_focused()
    field(page, "True shape").fill("2:1")
    field(page, "Turn clockwise").select_option("90°")
    press(page, "Save")
    expect(page.locator(".viewer")).to_have_css("--shape", "0.5")
    assert shape() == 0.5
    assert (server.stream("turned")["aspect"], server.stream("turned")["rotation"]) == ("2:1", 90)

    press(page, "Camera settings")
    expect(field(page, "Turn clockwise")).to_have_value("90")
    server.http.patch("/v1/streams/turned", json={"rotation": 270}).raise_for_status()
    field(page, "Turn clockwise").select_option("180°")
    press(page, "Save")
    expect(page.locator("dialog .problem")).to_contain_text("Not saved: someone else has changed turned")
    assert server.stream("turned")["rotation"] == 270


def test_an_onvif_camera_is_found_seen_before_it_is_saved_and_renamed(server, rtsp, visit):
    page = visit()
    with RtspCamera(rtsp, "sub"), onvif_camera("admin", PASSWORD, stream=rtsp.url("{}")) as camera:
        found = {"host": "127.0.0.1", "address": f"http://{camera.host}/onvif/device_service", "name": "北门"}
        # The service is never asked: only in a network of its own may it send a probe.
        page.route("**/v1/onvif/discovery", lambda route: route.fulfill(json={"cameras": [found]}))
        press(page, "Add camera")
        press(page, "Find cameras on the network")
        press(page, "Choose 127.0.0.1")
        expect(field(page, "Host")).to_have_value(camera.host)
        field(page, "User").fill("admin")
        press(page, "List its streams")
        expect(complaint(page, "Password")).to_contain_text("Wrong user name or password for ONVIF")
        field(page, "Password").fill(PASSWORD)
        press(page, "List its streams")
        field(page, "Stream").select_option("Small · 640×360 · H265")
        press(page, "Show the picture")
        expect(page.locator(".glimpse")).to_contain_text("192×160")
        field(page, "Turn clockwise").select_option("90°")
        expect(page.locator(".glimpse img")).to_have_js_property("naturalHeight", 192)
        assert server.streams() == []
        field(page, "Password").press("x")
        expect(page.locator(".glimpse")).to_have_count(0)
        field(page, "Password").press("Backspace")
        next_refresh(page)
        press(page, "Add")
        expect(page.get_by_role("heading", level=1)).to_have_text("北门")
    assert server.stream("camera")["source"] == rtsp.url("sub").replace("://", "://admin:***@")

    press(page, "Camera settings")
    page.locator("dialog").get_by_label("Name").fill(MARKUP)
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.get_by_role("link", name="Events", exact=True).click()
    expect(field(page, "Camera")).to_contain_text(MARKUP)
    assert server.stream("camera")["display_name"] == MARKUP
