"""`mspw serve`."""

import asyncio
import hashlib
import logging
import os
import re
import signal
import socket
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Annotated

import typer

from app.domain.sources import NetworkCamera, Source, VideoFile, has_secret, parse_source, public_text
from app.domain.streams import NAME_LENGTH, StreamSpec
from app.errors import InputError, StorageError
from app.logs import log_as_service
from app.service import Service, Settings, running_service
from app.store import streams
from app.store.streams import StoredStream
from app.supervision.registry import Registry

logger = logging.getLogger(__name__)

MAX_DEFAULT_WORKERS = 8
SHORT_TOKEN = 16

WorkersOption = Annotated[
    int | None, typer.Option(envvar="MSPW_WORKERS", min=1, max=64, help="Worker processes.  [default: one a core]")
]


def serve(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", envvar="MSPW_SOURCES", help="Cameras and videos to add as streams."),
    ] = None,
    host: Annotated[str, typer.Option(envvar="MSPW_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="MSPW_PORT", min=0, max=65535, help="0 takes any free one.")] = 8000,
    data_dir: Annotated[Path, typer.Option(envvar="MSPW_DATA_DIR", help="Where all state is kept.")] = Path("data"),
    media_dir: Annotated[
        Path, typer.Option(envvar="MSPW_MEDIA_DIR", help="The only folder whose videos the API may play.")
    ] = Path("media"),
    workers: WorkersOption = None,
) -> None:
    """Run the service. MSPW_TOKEN sets the admin token; without it, one is made at first start."""
    # FastAPI takes a third of a second to import, which the other commands need not pay.
    from app.api.server import listen

    log_as_service()
    parsed = [_checked(parse_source(text.strip())) for text in sources or []]
    if any(map(has_secret, parsed)):
        _hide_arguments()
    settings = Settings(data_dir, media_dir.absolute(), workers or default_workers(), _configured_token())
    with listen(host, port) as listener, asyncio.Runner() as runner:
        with suppress(asyncio.CancelledError):
            runner.run(_run(settings, parsed, listener))
        # All is stored by now. Leaving politely would wait for a thread in a name lookup, with the uplink down.
        os._exit(0)


async def _run(settings: Settings, sources: list[Source], listener: socket.socket) -> None:
    from app.api.application import build_api
    from app.api.server import serve_http

    _stop_on_signals()
    async with running_service(settings) as service:
        await _add_new(service, sources)
        api = build_api(service)
        host, port = listener.getsockname()[:2]
        logger.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        await serve_http(api, listener)


def _stop_on_signals() -> None:
    """Leave through the service's clean-up, whether the signal comes before uvicorn takes it over or from uvicorn."""
    task = asyncio.current_task()
    assert task
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: task.cancel())


def _checked(source: Source) -> Source:
    return VideoFile(str(source.locate())) if isinstance(source, VideoFile) else source


def _hide_arguments() -> None:
    from setproctitle import setproctitle  # importing it moves the environment, so only when needed

    setproctitle("mspw serve")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_WORKERS)


def _configured_token() -> str | None:
    token = os.environ.get("MSPW_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("MSPW_TOKEN may hold only printable ASCII characters")
    if 0 < len(token) < SHORT_TOKEN:
        logger.warning("MSPW_TOKEN is short enough to guess: use %d characters or more", SHORT_TOKEN)
    return token or None


async def _add_new(service: Service, sources: list[Source]) -> None:
    """A source that the last start was given too is left as it has since been edited, or removed."""
    given = {hashlib.sha256(os.fsencode(_typed(source))).hexdigest(): source for source in sources}
    before = await service.database.run(streams.given_sources)
    stored = {digest for digest, source in given.items() if digest in before or await _add(service.registry, source)}
    if stored != before:
        with suppress(StorageError):
            await service.database.configure(partial(streams.save_given_sources, stored))
    for stream in service.registry:
        if str(stream.source) in map(str, sources):
            name = stream.name
            logger.info("stream %s plays %s; follow it at /v1/streams/%s/ws", name, public_text(stream.source), name)


def _typed(source: Source) -> str:
    return source.typed() if isinstance(source, NetworkCamera) else str(source)


async def _add(registry: Registry, source: Source) -> bool:
    """Returns whether it was stored. A file stands in for a camera, so it loops."""
    text = _typed(source)
    known = next((stream for stream in registry if str(stream.source) == str(source)), None)
    spec = StreamSpec(name=_free_name(registry, source), source=text, loop=isinstance(source, VideoFile))
    try:
        if not known:
            await registry.add(spec, any_file=True)
        elif known.spec.source != text:  # only the password differs
            await registry.edit(known.name, {"source": text})
    except StorageError:
        if not known:
            registry.launch(StoredStream(spec, any_file=True))
        return False
    return True


def _free_name(registry: Registry, source: Source) -> str:
    words = source.host if isinstance(source, NetworkCamera) else Path(str(source)).stem
    stem = re.sub(r"[^A-Za-z0-9_.]+", "-", words).strip("-_.")[: NAME_LENGTH - 4] or "camera"
    taken = {stream.name for stream in registry.with_trials()}
    return next(name for name in chain([stem], (f"{stem}-{number}" for number in count(2))) if name not in taken)
