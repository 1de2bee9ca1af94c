"""Clips of a real camera and of files, by real worker processes."""

import asyncio
import io
import time

import psutil
from PIL import Image

from app.domain.streams import State, StreamSpec
from app.store.database import Database
from app.supervision.registry import Registry
from tests.app.media.test_video import read
from tests.app.support.cameras import Cable
from tests.app.support.media import HEIGHT, WIDTH, write_video
from tests.app.support.server import START_PATIENCE_S


async def until(check):
    deadline = time.monotonic() + START_PATIENCE_S
    while not check():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.05)


def frames(clip):
    """However far it has been written."""
    return len(read(clip)) if clip.exists() and clip.stat().st_size > 1000 else 0


async def grows(clip):
    before = frames(clip)
    await until(lambda: frames(clip) > before + 5)


def test_clips_overlap_and_outlast_a_reconnection_a_kill_and_the_end_of_a_file(tmp_path, rtsp, camera):
    first, second, short, none = (tmp_path / "clips" / f"{name}.mp4" for name in ("first", "second", "short", "none"))
    write_video(tmp_path / "short.mp4", 20)

    async def scenario(registry, clips, cable):
        gate = await registry.add(StreamSpec(name="gate", source=cable.url("gate"), fps=2, rotation=90))
        await until(lambda: gate.current)
        assert await clips.start(gate, none) == "there was no video to record"
        assert Image.open(io.BytesIO(await clips.still(gate))).size == (HEIGHT, WIDTH)

        clips.keep_buffers(True)
        clips.start(gate, first)
        await grows(first)
        clips.start(gate, second)
        cable.cut()
        await until(lambda: gate.meter.reconnects and gate.current)
        await grows(first)
        assert await clips.stop(second) is None
        assert (clips.is_open(first), clips.is_open(second)) == (True, False)
        assert read(second)[0].frame.rgb.shape == (WIDTH, HEIGHT, 3)

        await grows(first)
        before_kill = frames(first)
        assert before_kill > frames(second) > 10
        (worker,) = (each for each in psutil.Process().children() if "app.worker.main" in each.cmdline())
        worker.kill()
        await until(lambda: gate.state is State.RECONNECTING)
        assert frames(first) >= before_kill
        await grows(first)

        file = await registry.add(StreamSpec(name="file", source="short.mp4", realtime=False))
        await until(lambda: file.state is State.ENDED)
        assert await clips.start(file, short) is None
        assert frames(short) == 20 and await clips.still(file)

        ending = clips.start(gate, first)
        await registry.remove("gate")
        assert await ending is None
        assert not any(picture.damaged for picture in read(first))
        assert sorted(first.parent.iterdir()) == [first, second, short]

    async def run(cable):
        database = Database(tmp_path / "data")
        registry = Registry(database, tmp_path, tmp_path / "models", 1)
        try:
            await scenario(registry, registry.supervisor.clips, cable)
        finally:
            await registry.close()
            database.close()

    with Cable(rtsp.port) as cable:
        asyncio.run(run(cable))
