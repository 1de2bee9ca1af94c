"""The buffer and the writer, fed at full speed with no worker process."""

import asyncio
import base64
import resource
import shutil
from types import SimpleNamespace

import av
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from app.domain.sources import parse_source
from app.domain.view import View
from app.errors import NotFoundError, UnavailableError
from app.media.video import Video, decoding_time_s
from app.supervision.clips import clip_files
from app.supervision.conversions import Conversions
from app.worker import clip_buffer, clips
from app.worker.clip_buffer import ClipBuffer
from app.worker.convert import convert
from app.worker.pacing import Playhead
from tests.app.media.test_video import read
from tests.app.support.media import write_video
from tests.app.support.programs import program
from tests.app.web.conftest import QUIET

SIZE = 96, 64
UPRIGHT = View()


def numbered(path, count, size=SIZE, **options):
    """Each frame shows its number in binary, as eight bars."""
    bits = (np.arange(count)[:, None] >> np.arange(size[0]) * 8 // size[0]) & 1
    frames = [np.broadcast_to((40 + 170 * row)[:, None].astype(np.uint8), (size[1], size[0], 3)) for row in bits]
    return write_video(path, frames, **options)


def numbers(path):
    rows = (picture.frame.grey[5] for picture in read(path))
    return [int(((row[len(row) // 16 :: len(row) // 8] > 128) << np.arange(8)).sum()) for row in rows]


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(clip_buffer, "time", clock)
    return clock


def play(path, buffer, clock=None, speed=1, view=UPRIGHT):
    with Video(parse_source(str(path))) as video:
        buffer.begin(video)
        playhead = Playhead(0, video.step_s)
        for packet in video.packets():
            if clock and packet.size:
                clock.now_s += video.step_s / speed
            buffer.add(packet, playhead.advance(decoding_time_s(packet)))
            for picture in video.decoder.decode(packet):
                buffer.show(picture, video.decoder.geometry.seen_as(view), raised_events=False)


def write(path, buffer, feed):
    buffer.unsubscribe(feed)
    return clips.write_clip(path, feed, buffer)


def record(clip, *sources, view=UPRIGHT):
    buffer = ClipBuffer(on=True)
    feed = buffer.subscribe(0)
    for source in sources:
        play(source, buffer, view=view)
    return write(clip, buffer, feed)


@pytest.mark.parametrize(("speed", "ago_s", "first"), [(1, 0, 140), (1, 4.05, 100), (20, 0.51, 40)])
def test_a_clip_begins_at_the_last_key_frame_ten_seconds_before_its_moment(tmp_path, clock, speed, ago_s, first):
    buffer = ClipBuffer(on=True)
    play(numbered(tmp_path / "a.avi", 245, codec="mpeg4"), buffer, clock, speed)
    assert write(tmp_path / "clip.mp4", buffer, buffer.subscribe(ago_s)) is None
    assert first - 5 < numbers(tmp_path / "clip.mp4")[0] <= first + 4
    assert numbers(tmp_path / "clip.mp4")[-1] == 244


def test_the_buffer_is_bounded_and_holds_nothing_while_off_or_from_before_an_outage(tmp_path, clock, monkeypatch):
    def held():
        buffer.unsubscribe(feed := buffer.subscribe(1000))
        return list(feed)

    source, buffer = numbered(tmp_path / "a.mp4", 100), ClipBuffer(on=False)
    play(source, buffer, clock)
    assert held() == []
    buffer.switch(True)
    for _ in range(5):
        play(source, buffer, clock)
    assert 150 <= len(held()) <= 165
    clock.now_s += 3600
    play(source, buffer, clock)
    assert len(held()) == 100
    monkeypatch.setattr(clip_buffer, "MAX_BYTES", 1000)
    play(source, buffer, clock)
    assert 0 < sum(len(sample.data) for sample in held()) <= 1000 and held()[0].is_keyframe
    buffer.switch(False)
    assert held() == []


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        *((f"a.{suffix}", "libx264", "yuv420p") for suffix in ("mp4", "mkv", "ts", "avi", "h264", "flv")),
        ("a.ts", "libx265", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.asf", "wmv2", "yuv420p"),
        ("a.nut", "rawvideo", "yuyv422"),
    ],
)
def test_every_frame_is_kept_through_loops_and_a_second_worker_and_can_be_converted(tmp_path, name, codec, pix_fmt):
    source, clip = numbered(tmp_path / name, 12, codec=codec, pix_fmt=pix_fmt, fps=25), tmp_path / "clip.mp4"
    assert record(clip, source, source) is None
    assert record(clip, source) is None
    convert(clip, tmp_path / "copy.mp4")
    assert numbers(clip) == numbers(tmp_path / "copy.mp4") == [*range(12)] * 3
    if name not in ("a.avi", "a.h264"):  # they do not say when a frame is shown
        assert np.diff([picture.time_s for picture in read(clip)]) == pytest.approx(0.04, abs=0.002)
    assert clip_files(clip) == [clip]


def test_a_codec_that_mp4_cannot_hold_is_converted_upright(tmp_path):
    source, clip = numbered(tmp_path / "a.nut", 3, codec="rawvideo"), tmp_path / "clip.mp4"
    record(clip, source, view=View("3:1", 90))
    convert(clip, tmp_path / "copy.mp4")
    turned = read(tmp_path / "copy.mp4")[1].frame.grey
    assert turned.shape == (192, 64) and turned[:20].mean() > 128 > turned[30:].mean()


def test_a_clip_that_is_torn_anywhere_is_playable_and_can_be_carried_on(tmp_path, monkeypatch):
    source, clip = numbered(tmp_path / "a.mp4", 30), tmp_path / "clip.mp4"
    with monkeypatch.context() as patch:
        patch.setattr(clips.Recording, "close", lambda _: shutil.copy(tmp_path / "open.mp4", clip))
        record(tmp_path / "open.mp4", source)
    whole = clip.read_bytes()
    for size in range(len(whole) - 600, len(whole), 23):
        clip.write_bytes(whole[:size])
        assert numbers(asyncio.run(Conversions().playable(clip, is_growing=False)))[:10] == [*range(10)]
    clip.write_bytes(whole[: whole.rindex(b"trun") + 12])
    record(clip, source)
    assert numbers(clip)[:20] == [*range(20)] and numbers(clip)[-30:] == [*range(30)]


def test_a_clip_ends_after_two_minutes_even_if_it_is_started_again(tmp_path):
    source, clip = numbered(tmp_path / "a.mp4", 100, fps=1), tmp_path / "clip.mp4"
    for _ in range(3):
        record(clip, source)
    with av.open(clip) as container:
        assert 115 <= container.duration / av.time_base <= 120


def test_a_new_size_carries_on_and_a_new_codec_spoils_nothing(tmp_path):
    small, large = numbered(tmp_path / "a.ts", 10), numbered(tmp_path / "b.ts", 10, size=(192, 128))
    other, clip = numbered(tmp_path / "c.ts", 10, codec="libx265"), tmp_path / "clip.mp4"
    assert record(clip, small, large, other) is None
    assert record(clip, other) == "the camera changed its codec"
    convert(clip, tmp_path / "copy.mp4")
    assert numbers(clip) == numbers(tmp_path / "copy.mp4") == [*range(10)] * 2


def test_a_full_disk_is_reported_and_leaves_what_was_written_playable(tmp_path, monkeypatch):
    source, clip = numbered(tmp_path / "a.mp4", 250), tmp_path / "clip.mp4"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, limits[1]))
    try:
        problem = record(clip, source)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert problem == "the clip cannot be written: File too large"
    assert numbers(clip)[:20] == [*range(20)]
    before = clip.read_bytes()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**10, free=10**7))
    assert record(clip, source) == "the disk is nearly full"
    assert clip.read_bytes() == before and clip_files(clip) == [clip]


def test_no_video_makes_no_file_and_a_damaged_clip_is_refused(tmp_path):
    clip = tmp_path / "clip.mp4"
    assert record(clip) == "there was no video to record"
    with pytest.raises(NotFoundError):
        asyncio.run(Conversions().playable(clip, is_growing=False))
    clip.write_bytes(bytes(1000))
    with pytest.raises(UnavailableError, match="damaged"):
        asyncio.run(Conversions().playable(clip, is_growing=False))
    assert clip_files(clip) == [clip]


PLAY_TO_THE_END = """async data => {
    const video = Object.assign(document.createElement("video"), { muted: true, src: `data:video/mp4;base64,${data}` });
    await new Promise((ended, failed) => {
        Object.assign(video, { onended: ended, onerror: () => failed(video.error.message), playbackRate: 4 });
        video.play();
    });
    return [video.videoWidth, video.videoHeight, video.currentTime];
}"""


def test_chromium_plays_finished_cut_off_and_converted_clips_upright(tmp_path, monkeypatch):
    def playable(clip):
        return asyncio.run(Conversions().playable(clip, is_growing=False))

    h264, h265 = numbered(tmp_path / "a.ts", 20), numbered(tmp_path / "b.mp4", 20, codec="libx265", rotation=90)
    plain, turned, foreign, cut = (tmp_path / f"{name}.mp4" for name in ("plain", "turned", "foreign", "cut"))
    record(plain, h264)
    record(turned, h264, view=View("3:1", 90))
    record(foreign, h265, view=View("3:1"))
    monkeypatch.setattr(clips.Recording, "close", lambda self: shutil.copy(tmp_path / "open.mp4", cut))
    record(tmp_path / "open.mp4", h264)
    copy = playable(foreign)
    made = copy.stat()
    assert playable(foreign).stat().st_ino == made.st_ino and clip_files(foreign) == [copy, foreign]
    assert [playable(clip) for clip in (plain, turned, cut)] == [plain, turned, cut]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=QUIET) as browser,
    ):
        page = browser.new_page()
        for clip, *expected in (plain, 96, 64, 2), (turned, 64, 192, 2), (copy, 64, 192, 2), (cut, 96, 64, 1.7):
            played = page.evaluate(PLAY_TO_THE_END, base64.b64encode(clip.read_bytes()).decode())
            assert played == pytest.approx(expected, abs=0.31), clip
