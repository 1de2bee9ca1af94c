"""The parts of a running service, started and stopped together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from app.access import Access, RecentRefusals
from app.delivery.dispatch import Dispatch
from app.delivery.heartbeat import Heartbeat
from app.records.recorder import Recorder
from app.records.report.reporter import Reporter
from app.store.database import Database
from app.store.snapshots import Snapshots
from app.supervision.photo_queue import PhotoQueue
from app.supervision.registry import Registry
from app.supervision.uploaded_videos import UploadedVideos


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    media_dir: Path
    workers: int
    token: str | None = field(repr=False)

    @property
    def token_file(self) -> Path:
        return self.data_dir / "token"


@dataclass
class Service:
    settings: Settings
    database: Database
    access: Access
    registry: Registry
    uploads: PhotoQueue
    anonymous_uploads: PhotoQueue  # places for bodies that are read before their sender is known
    recorder: Recorder
    reporter: Reporter
    dispatch: Dispatch
    videos: UploadedVideos
    heartbeat: Heartbeat
    subscribers: int = 0
    wrong_keys: RecentRefusals = field(default_factory=RecentRefusals)

    @property
    def can_detect(self) -> bool:
        return any(process.ready for process in self.registry.supervisor.shared_processes)

    def problems(self) -> list[str]:
        """In plain words. Anyone may read these, so they give counts and no names."""
        supervisor, streams = self.registry.supervisor, list(self.registry)
        counts = {
            "worker processes starting": sum(not process.ready for process in supervisor.shared_processes),
            "streams with an error": sum(stream.error is not None for stream in streams),
            "overloaded: streams that lose frames": sum(stream.overloaded for stream in streams),
            "streams isolated after failing their worker process": sum(map(supervisor.is_isolated, streams)),
            "cameras covered, moved or dark, or with a frozen, blank or damaged picture": sum(
                bool(each.current and each.current.impaired) for each in streams
            ),
            "destinations that do not take their alerts": sum(outbox.problem is not None for outbox in self.dispatch),
            "DeepStack requests with a wrong api_key in the last 5 minutes": self.wrong_keys.count,
        }
        counted = [f"{problem}: {count}" for problem, count in counts.items() if count]
        heartbeat = ["the call of heartbeat_url fails"] if self.heartbeat.error else []
        return self.database.problems() + self.recorder.problems() + counted + heartbeat


@asynccontextmanager
async def running_service(settings: Settings) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        database = Database(settings.data_dir)
        stack.callback(database.close)
        stack.callback(asyncio.create_task(database.heal()).cancel)
        access = Access(database, settings.token_file)
        if first_token := await access.load(settings.token):
            print(f"Admin token (shown once, kept in {settings.token_file}): {first_token}", flush=True)
        registry = Registry(database, settings.media_dir, settings.data_dir.absolute() / "models", settings.workers)
        recorder = Recorder(database, Snapshots(settings.data_dir), registry)
        stack.push_async_callback(recorder.close)
        stack.push_async_callback(registry.close)
        await recorder.open()
        stack.callback(asyncio.create_task(recorder.save_and_prune()).cancel)
        stack.callback(asyncio.create_task(recorder.watch_clock()).cancel)
        await registry.resume()
        recorder.clips.resume()
        stack.callback(asyncio.create_task(recorder.alerting.keep_time()).cancel)
        reporter = Reporter(database, recorder, registry)
        dispatch = Dispatch(database, recorder, registry, reporter)
        stack.push_async_callback(dispatch.close)
        await dispatch.resume()
        uploads, anonymous_uploads = PhotoQueue(registry.supervisor), PhotoQueue(registry.supervisor)
        videos = UploadedVideos(settings.media_dir, registry)
        heartbeat = Heartbeat(lambda: recorder.settings.heartbeat_url, lambda: any(each.watching for each in registry))
        stack.callback(asyncio.create_task(heartbeat.beat()).cancel)
        yield Service(
            settings,
            database,
            access,
            registry,
            uploads,
            anonymous_uploads,
            recorder,
            reporter,
            dispatch,
            videos,
            heartbeat,
        )
