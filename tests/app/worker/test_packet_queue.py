import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.worker.pacing import LONGEST_GAP_S, Playhead, Playout, Throttle, Timing
from app.worker.packet_queue import MAX_PACKETS, PacketQueue


def filled(kinds, step_s, *, intra_only=False):
    """A queue given key frames (K) and others (.), each numbered by its pts."""
    queue = PacketQueue(intra_only=intra_only)
    for number, kind in enumerate(kinds):
        packet = av.Packet(b"data")
        packet.pts, packet.is_keyframe = number, kind == "K"
        queue.put(packet, Timing(number * step_s, number * step_s), due=True)
    return queue


@pytest.mark.parametrize(
    ("kinds", "step_s", "intra_only", "expected"),
    [
        ("", 0.1, False, []),
        ("...", 0.1, False, []),
        ("..K.", 0.1, False, [2, 3]),
        ("K.K.", 0.1, False, [0, 1, 2, 3]),
        ("K.K.", 0.3, False, [2, 3]),
        ("KKKK", 0.01, True, [3]),
        ("K" + "." * (MAX_PACKETS + 1), 0.01, False, []),
    ],
)
def test_a_backlog_starts_where_decoding_can_and_skips_what_is_late(kinds, step_s, intra_only, expected):
    queue = filled(kinds, step_s, intra_only=intra_only)
    arrivals = list(iter(queue.pop, None))
    assert [arrival.packet.pts for arrival in arrivals] == expected
    assert sum(arrival.skipped for arrival in arrivals) == min(expected, default=0)
    assert queue.claim_due() == len(kinds)


def test_silence_is_noticed_even_if_the_reader_never_returns(monkeypatch):
    monkeypatch.setattr("app.worker.packet_queue.SILENCE_S", 0.01)
    queue = PacketQueue(intra_only=False)
    assert queue.wait(on_silence=queue.close) is False


@pytest.mark.parametrize(("camera_fps", "fps", "admitted"), [(10, 10, 100), (25, 10, 100), (5, 10, 50), (30, 1, 10)])
def test_the_throttle_keeps_its_rate_under_jitter(camera_fps, fps, admitted):
    throttle = Throttle(lambda: fps)
    arrivals = [number / camera_fps + 0.02 * (number % 3 == 0) for number in range(10 * camera_fps)]
    assert admitted <= sum(map(throttle.admits, arrivals)) <= admitted + 1


def test_a_raised_rate_applies_at_once():
    fps = 0.1
    throttle = Throttle(lambda: fps)
    assert [throttle.admits(0), throttle.admits(1)] == [True, False]
    fps = 10
    assert sum(throttle.admits(1 + step / 10) for step in range(1, 11)) >= 8


def test_a_recording_with_a_frame_every_4_s_plays_at_that_pace():
    playhead = Playhead(0.0, 4.0)
    assert [playhead.advance(timestamp_s) for timestamp_s in (0, 4, 8, 999)] == [0, 4, 8, 12]


@given(st.lists(st.none() | st.floats(-1e9, 1e9)))
def test_the_playhead_moves_on_whatever_the_timestamps_do(timestamps):
    playhead = Playhead(0.0, 0.1)
    now_s = playhead.advance(None)
    for timestamp in timestamps:
        before_s, now_s = now_s, playhead.advance(timestamp)
        assert 0 <= now_s - before_s <= LONGEST_GAP_S + 1e-9


def played(timestamps_s, arrivals_s):
    playout = Playout()
    return np.array([playout.place(*each) for each in zip(timestamps_s, arrivals_s, strict=True)]).T


@pytest.mark.parametrize("hold_s", [1, 2])
def test_bursts_are_spread_out_and_timed_as_they_were_filmed(hold_s):
    filmed_s = np.arange(600) / 10
    arrivals_s = (filmed_s // hold_s + 1) * hold_s
    ready_s, media_s = played(filmed_s, arrivals_s)
    assert np.diff(media_s) == pytest.approx(0.1)
    assert np.diff(ready_s).min() > 0.07 and (ready_s - arrivals_s).max() < hold_s


@pytest.mark.parametrize(
    "stamp", [lambda t: t, lambda t: 0 * t, lambda t: -t, lambda t: t + 3600 * (t > 5), lambda t: 4 * t]
)
def test_a_steady_link_is_not_delayed_whatever_its_timestamps(stamp):
    arrivals_s = np.arange(300) / 10
    ready_s, media_s = played(stamp(arrivals_s), arrivals_s)
    assert ready_s[100:] == pytest.approx(arrivals_s[100:]) and np.diff(media_s[100:]) == pytest.approx(0.1)
