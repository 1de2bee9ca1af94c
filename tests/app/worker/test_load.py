"""Overload, floods of uploads, and crowds of subscribers."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import pytest
from websockets import InvalidStatus
from websockets.asyncio.client import connect

from app import limits
from tests.app.support.cameras import RtspCamera
from tests.app.support.media import encoded, scene
from tests.app.support.server import PATIENCE_S, eventually, receive


def age_s(result):
    return (datetime.now(UTC) - datetime.fromisoformat(result["time"])).total_seconds()


def frames_processed(server):
    return [stream["frames_processed"] for stream in server.streams()]


async def subscribe(stack, server, **options):
    url = f"{server.url.replace('http', 'ws')}/v1/streams/gate/ws"
    options |= {"subprotocols": [server.token], "open_timeout": PATIENCE_S, "close_timeout": 0, "ping_interval": None}
    return await stack.enter_async_context(connect(url, **options))


async def frames_until(socket, is_last):
    frames = []
    async for text in socket:
        if (message := json.loads(text))["type"] == "detections":
            frames.append(message["frame"])
            if is_last(message):
                break
    return frames


def test_overload_is_shared_evenly_keeps_results_fresh_and_is_reported(server, camera):
    names = [f"slow{number}" for number in range(6)]
    for name in names:
        server.add(name, camera.url)
    eventually(lambda: all(stream["overloaded"] for stream in server.streams()), context=server.streams)
    before = frames_processed(server)
    with server.socket("/v1/streams/slow0/ws") as socket:
        ages = sorted(age_s(receive(socket, "detections")) for _ in range(12))
    gained = [after - start for after, start in zip(frames_processed(server), before, strict=True)]
    print("ages:", ages, "frames:", gained)
    assert max(gained) - min(gained) <= 2
    assert ages[-2] < 1  # a queue would be seconds long by now; one outlier is the machine's
    assert all(stream["frames_dropped"] > 0 for stream in server.streams())
    assert "overloaded: streams that lose frames: 6" in server.problems()


def test_when_even_decoding_cannot_keep_up_results_are_fewer_but_fresh(server, rtsp):
    with RtspCamera(rtsp, "gate", gop=10) as camera:
        for number in range(6):
            server.add(f"heavy{number}", camera.url)
        with server.socket("/v1/streams/heavy0/ws") as socket:
            ages = sorted(age_s(receive(socket, "detections")) for _ in range(8))
        print("ages:", ages, "frames:", frames_processed(server))
        assert ages[-2] < 1
        eventually(lambda: min(frames_processed(server)) >= 5)
        eventually(lambda: "overloaded" in server.problems())


def test_a_flood_of_uploads_is_cut_off_and_does_not_starve_a_stream(server, camera):
    server.add("gate", camera.url, fps=5)
    server.result("gate")
    files = {"image": ("slow.jpg", encoded(scene()))}
    with ThreadPoolExecutor(2 * limits.UPLOADS_WAITING) as pool:
        (before,) = frames_processed(server)
        started = time.monotonic()
        replies = list(pool.map(lambda _: server.http.post("/v1/detect", files=files), range(100)))
    rate = (frames_processed(server)[0] - before) / (time.monotonic() - started)
    print("frames a second:", rate)
    assert {(reply.status_code, reply.headers.get("Retry-After")) for reply in replies} == {(200, None), (503, "1")}
    assert rate > 2


def test_stalled_subscribers_do_not_slow_the_rest_of_200(server, camera):
    server.add("gate", camera.url)

    async def follow():
        async with AsyncExitStack() as stack:
            sockets = await asyncio.gather(*(subscribe(stack, server) for _ in range(200)))
            await asyncio.sleep(1)
            for stalled in sockets[150:]:
                stalled.transport.pause_reading()
            first = server.result("gate")["frame"] + 5
            reads = (frames_until(socket, lambda result: result["frame"] >= first + 30) for socket in sockets[:150])
            return [{frame for frame in frames if frame >= first} for frames in await asyncio.gather(*reads)]

    received = asyncio.run(asyncio.wait_for(follow(), PATIENCE_S))
    published = set().union(*received)
    print("least share received:", min(map(len, received)), "of", len(published))
    assert min(map(len, received)) >= 0.8 * len(published) > 5


def test_a_slow_subscriber_skips_old_results_and_builds_up_no_lag(server, camera):
    server.add("gate", camera.url)
    server.result("gate")

    async def pause_then_catch_up():
        async with AsyncExitStack() as stack:
            socket = await subscribe(stack, server)
            await asyncio.sleep(1)
            socket.transport.pause_reading()
            await asyncio.sleep(5)
            socket.transport.resume_reading()
            newest = server.result("gate")["frame"]
            return await frames_until(socket, lambda result: result["frame"] >= newest)

    frames = asyncio.run(asyncio.wait_for(pause_then_catch_up(), PATIENCE_S))
    assert frames[-1] - frames[0] - len(frames) > 20


def test_subscribers_past_the_limit_are_refused(server):
    server.add("gate", "person.mp4", realtime=False)
    server.wait_for("gate", "ended")
    eventually(lambda: "mspw_subscribers 0.0" in server.http.get("/metrics").text)

    async def one_too_many():
        async with AsyncExitStack() as stack:
            await asyncio.gather(*(subscribe(stack, server) for _ in range(limits.SUBSCRIBERS)))
            with pytest.raises(InvalidStatus, match="503"):
                await subscribe(stack, server)

    asyncio.run(one_too_many())
    eventually(lambda: "mspw_subscribers 0.0" in server.http.get("/metrics").text)
