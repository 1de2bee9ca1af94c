from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.sources import LocalCamera, NetworkCamera, VideoFile, parse_source, restore_secrets
from app.errors import InputError

PASSWORDS = st.text("@:/#?%[]&=+ \\aB4é", max_size=12).map(lambda text: f"{text}hunter2{text[::-1]}")
HOSTS = st.sampled_from(["camera", "camera.site:554", "192.0.2.7", "192.0.2.7:8554", "[2001:db8::7]:554"])
PATHS = st.sampled_from(["", "/", "/live/1", "/cam?channel=1&subtype=0", "/a:b"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", VideoFile("")),
        ("day 1/gate: north.mp4", VideoFile("day 1/gate: north.mp4")),
        ("0", LocalCamera("/dev/video0")),
        ("/dev/video12", LocalCamera("/dev/video12")),
        ("/dev/v4l/by-id/usb-Cam_1.0-video-index0", LocalCamera("/dev/v4l/by-id/usb-Cam_1.0-video-index0")),
        ("/dev/v4l/by-id/../../sda", VideoFile("/dev/v4l/by-id/../../sda")),
        ("RTSP://camera", NetworkCamera("rtsp", "camera", "")),
        ("rtsp://admin@camera/1", NetworkCamera("rtsp", "camera", "/1", "admin")),
        ("rtsp://admin:@camera/1", NetworkCamera("rtsp", "camera", "/1", "admin", "")),
        ("rtsp://me@example.org:pw@camera/1", NetworkCamera("rtsp", "camera", "/1", "me@example.org", "pw")),
        ("rtsp://192.0.2.7:554/main@hd", NetworkCamera("rtsp", "192.0.2.7:554", "/main@hd")),
        ("rtsp://a:b@192.0.2.7/main@hd", NetworkCamera("rtsp", "192.0.2.7", "/main@hd", "a", "b")),
    ],
)
def test_kinds_of_source(text, expected):
    assert parse_source(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "ftp://camera/a",
        "file:///a.mp4",
        "rtsp://",
        "rtsp://camera:99999/",
        "rtsp://admin:hunter2/live",
        "http://a/\r\nX: y",
    ],
)
def test_bad_addresses_are_refused_without_being_repeated(text):
    with pytest.raises(InputError) as refusal:
        parse_source(text)
    assert "hunter2" not in str(refusal.value)


@given(PASSWORDS, st.booleans(), HOSTS, PATHS)
def test_any_password_reaches_the_right_host_and_is_never_shown(password, encode, host, path):
    text = f"rtsp://admin:{quote(password, safe='') if encode else password}@{host}{path}"
    camera = parse_source(text)
    urls = [urlsplit(url) for url in camera.urls()]
    assert password in [unquote(url.password) for url in urls]
    assert {url.netloc.partition("@")[2] for url in urls} == {host}
    assert str(camera) == f"rtsp://admin:***@{host}{path}"
    assert "hunter2" not in repr(camera)
    assert restore_secrets(str(camera), text) == text


@pytest.mark.parametrize(
    "path", ["/video.cgi?user=admin&pwd=hunter2&rate=0", "/user=admin_password=hunter2_channel=1", "/a?Token=hunter2"]
)
def test_a_password_in_the_path_is_masked_and_kept(path):
    text = f"http://camera{path}"
    shown = str(parse_source(text))
    assert "hunter2" not in shown
    assert restore_secrets(shown, text) == text
    with pytest.raises(InputError, match="type the password"):
        restore_secrets(f"{shown}&size=2", text)


def test_editing_the_path_keeps_the_password():
    assert restore_secrets("rtsp://a:***@camera/2", "rtsp://a:p@ss@camera/1") == "rtsp://a:p@ss@camera/2"


@given(st.sampled_from(["", "rtsp://", "http://a:", "/dev/"]), st.text() | st.text("@:/[].1a%\\"))
def test_any_text_is_refused_or_is_one_of_the_allowed_kinds(tmp_path_factory, prefix, text):
    with suppress(InputError):
        source = parse_source(prefix + text, media_dir := tmp_path_factory.getbasetemp())
        if isinstance(source, VideoFile):
            assert source.locate().is_relative_to(media_dir)
        elif isinstance(source, NetworkCamera):
            assert all(url.isascii() and url.startswith(("rtsp://", "http://")) for url in source.urls())
        else:
            assert source.device.startswith(("/dev/video", "/dev/v4l/"))
