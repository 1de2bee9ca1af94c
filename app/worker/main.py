"""A worker process: `python -m app.worker.main SOCKET MODELS_DIR`. It holds nothing that a kill could lose."""

import ctypes
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NoReturn

import cv2

from app.domain.site import SiteSettings
from app.errors import InputError, UnavailableError
from app.logs import log_as_service
from app.protocol.channel import WorkerEnd
from app.protocol.messages import (
    AcceptView,
    Answer,
    Ask,
    Command,
    Configure,
    DetectPhoto,
    Edit,
    Heartbeat,
    KeepBuffers,
    ListLabels,
    Question,
    RecordClip,
    Start,
    Stop,
    StopClip,
    TakeFirstPicture,
    TakePreview,
    TakeSnapshot,
    TakeStill,
)
from app.worker.clips import Clips
from app.worker.connection import Connection
from app.worker.first_picture import take_first_picture
from app.worker.frame_loop import Shared
from app.worker.model_cache import ModelCache
from app.worker.requests import detect_photo, take_preview, take_snapshot
from app.worker.scheduler import Scheduler
from detector.catalog import DEFAULT_MODEL
from detector.gear import load_gear_network
from detector.kernels import compiling
from detector.modelfile import ModelError
from detector.options import SearchOptions

logger = logging.getLogger("app.worker.main")

HEARTBEAT_S = 0.5
SOURCES_AT_ONCE = 2
_PR_SET_PDEATHSIG = 1


class Worker:
    def __init__(self, channel: WorkerEnd, models: ModelCache) -> None:
        self._channel = channel
        self._shared = Shared(Scheduler(channel.send), models, lambda: self._site)
        self._connections: dict[int, Connection] = {}
        self._clips = Clips()
        self._ready = False
        self._site = SiteSettings()
        # Apart, so that a large photo or model, or a silent camera, holds up no preview.
        self._photos = ThreadPoolExecutor(1, "photos")
        self._pictures = ThreadPoolExecutor(1, "pictures")
        self._sources = ThreadPoolExecutor(SOURCES_AT_ONCE, "sources")

    def serve(self) -> None:
        threading.Thread(target=self._keep_beating, daemon=True).start()
        self._shared.models.ready([DEFAULT_MODEL], SearchOptions())
        load_gear_network()  # or streams that start together would each load a copy
        self._ready = True
        self._beat()
        for command in self._channel.commands():
            self._obey(command)

    def _keep_beating(self) -> NoReturn:
        while True:
            self._beat()
            time.sleep(HEARTBEAT_S)

    def _beat(self) -> None:
        self._channel.send(Heartbeat(self._ready, compiling.depth > 0, compiling.done))

    def _obey(self, command: Command) -> None:
        match command:
            case Configure():
                self._site = command.site
            case KeepBuffers():
                self._clips.keep_buffers(command.on)
            case Start():
                buffer = self._clips.open_buffer(command.run)
                self._connections[command.run] = Connection(command, self._shared, buffer, self._channel.send)
            case Edit():
                self._connections[command.run].spec = command.spec
            case AcceptView():
                self._connections[command.run].accept_view()
            case Stop():
                self._connections.pop(command.run).stop()
                self._clips.close_buffer(command.run)
            case StopClip():
                self._clips.stop(command.path)
            case Ask(question=RecordClip() as question):
                threading.Thread(target=self._reply, args=(command, self._clips.start(question)), daemon=True).start()
            case Ask(question=TakeFirstPicture() as question):
                self._sources.submit(self._reply, command, partial(take_first_picture, question))
            case Ask():
                pool = self._photos if isinstance(command.question, DetectPhoto | ListLabels) else self._pictures
                pool.submit(self._reply, command, partial(self._answer, command.question))

    def _reply(self, ask: Ask, answer: Callable[[], object]) -> None:
        try:
            value = answer()
        except InputError as error:
            value = error.with_traceback(None)
        except ModelError as error:
            value = InputError(str(error))
        except Exception as error:
            logger.exception("%s failed", type(ask.question).__name__)
            value = UnavailableError(f"internal error ({type(error).__name__}): see the log")
        self._channel.send(Answer(ask.ticket, value))

    def _answer(self, question: Question) -> object:
        match question:
            case DetectPhoto():
                return detect_photo(question, self._shared.models)
            case ListLabels():
                return self._shared.models.labels(question.models)
            case TakePreview():
                return take_preview(question, self._connections.get(question.run))
            case TakeSnapshot():
                return take_snapshot(question, self._connections.get(question.run))
            case TakeStill():
                return self._clips.still(question.run)
        raise TypeError(question)


def main() -> NoReturn:
    if sys.platform == "linux":
        # A hung process would never notice that its socket has closed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    log_as_service()
    cv2.setNumThreads(1)
    Worker(WorkerEnd(socket.socket(fileno=int(sys.argv[1]))), ModelCache(Path(sys.argv[2]))).serve()
    os._exit(0)  # without waiting for threads that are inside FFmpeg


if __name__ == "__main__":
    main()
