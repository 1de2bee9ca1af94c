import random
from fractions import Fraction

import av
import numpy as np
import pytest

from app.domain.sources import VideoFile
from app.domain.view import View
from app.media.faults import VideoError
from app.media.video import Video
from tests.app.support.media import scene, write_video


def read(path):
    with Video(VideoFile(str(path))) as video:
        return list(video.pictures())


def difference(picture, rgb):
    return np.abs(picture.frame.rgb - rgb.astype(int)).mean()


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.flv", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("full range.mp4", "libx264", "yuvj420p"),
        ("100%d.mkv", "libx264", "yuv444p10le"),
        ("a.mov", "libx265", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("rgb.mov", "png", "rgb24"),
    ],
)
def test_every_format_gives_the_same_pictures_in_order(tmp_path, name, codec, pix_fmt):
    dark = scene() // 3  # where a mistaken range shows
    pictures = read(write_video(tmp_path / name, [dark] * 6, codec=codec, pix_fmt=pix_fmt))
    assert [picture.index for picture in pictures] == list(range(6))
    assert (np.diff([picture.time_s for picture in pictures]) > 0).all()
    assert max(difference(picture, dark) for picture in pictures) < 3.5


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phone_video_is_turned_upright(tmp_path, degrees):
    stored = np.rot90(scene(), -degrees // 90)
    (picture,) = read(write_video(tmp_path / "phone.mp4", [stored], rotation=degrees))
    assert difference(picture, scene()) < 3.5


def test_odd_sizes(tmp_path):
    odd = scene(size=(191, 159))
    (picture,) = read(write_video(tmp_path / "odd.mkv", [odd], codec="ffv1"))
    assert difference(picture, odd) < 3.5


def test_a_change_of_size_and_format_and_a_clock_that_restarts(tmp_path):
    small = scene(size=(96, 80))
    parts = write_video(tmp_path / "a.ts", 5), write_video(tmp_path / "b.ts", [small] * 5, pix_fmt="yuv422p")
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    pictures = read(tmp_path / "both.ts")
    assert [picture.frame.width for picture in pictures] == [192] * 5 + [96] * 5
    assert difference(pictures[-1], small) < 5


def test_damage_in_the_middle_costs_only_those_frames(tmp_path):
    data = bytearray(write_video(tmp_path / "a.mp4", 30).read_bytes())
    with av.open(str(tmp_path / "a.mp4")) as container:
        for packet in list(container.demux())[11:13]:
            data[packet.pos : packet.pos + packet.size] = random.Random(0).randbytes(packet.size)
    (tmp_path / "a.mp4").write_bytes(data)
    pictures = read(tmp_path / "a.mp4")
    assert 25 <= len(pictures) < 30
    assert pictures[-1].index == 29
    assert difference(pictures[-1], scene(29)) < 3.5


def test_a_recording_cut_by_a_power_failure_says_so(tmp_path):
    (tmp_path / "cut.mp4").write_bytes(write_video(tmp_path / "a.mp4", 10).read_bytes()[:2000])
    with pytest.raises(VideoError, match="damaged"):
        read(tmp_path / "cut.mp4")


def squeezed(path, size, pixel_ratio):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=10, options={"preset": "ultrafast"})
        stream.width, stream.height = size
        if pixel_ratio:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_ratio)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(scene(size=size), format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("size", "pixel_ratio", "view", "shown"),
    [
        ((192, 160), None, View(), (192, 160)),
        ((96, 160), 2, View(), (192, 160)),
        ((960, 1080), None, View(), (1920, 1080)),
        ((960, 1080), 1, View(), (1920, 1080)),
        ((704, 288), None, View(), (704, 528)),
        ((704, 288), None, View("22:9"), (704, 288)),
        ((96, 160), 3, View("6:5", 90), (192, 160)),
        ((192, 160), None, View(None, 180), (192, 160)),
    ],
)
def test_pictures_are_upright_with_square_pixels(tmp_path, size, pixel_ratio, view, shown):
    with Video(VideoFile(str(squeezed(tmp_path / "a.mp4", size, pixel_ratio)))) as video:
        video.decoder.view = view
        (picture,) = video.pictures()
    assert difference(picture, np.rot90(scene(size=shown), -view.rotation // 90)) < 4
