"""What a worker process does when asked for a photo's detections or a stream's picture."""

import io
import math

from app import limits
from app.errors import ConflictError, TooLargeError
from app.media.drawing import draw_detections, encode_jpeg
from app.media.photos import read_photo
from app.results import FrameResult, Searched, Searcher
from app.streams.messages import DetectPhoto, Snapshot, TakePreview, TakeSnapshot
from app.streams.models import ready_models
from app.streams.worker import Worker
from app.web.preview import Preview, preview_of
from detector.frame import Frame
from tracking.pipeline import Mode, Pipeline


def detect_photo(question: DetectPhoto) -> FrameResult:
    picture = read_photo(io.BytesIO(question.data))
    _check_min_height(question.options.min_height, picture.frame)
    pipeline = Pipeline(ready_models(question.models), question.options, Mode.STILL)
    return Searcher(question.name, pipeline, question.min_score).search(picture)


def take_snapshot(question: TakeSnapshot, worker: Worker | None) -> Snapshot:
    picture, result, _ = _latest(worker)
    rgb = draw_detections(picture.frame.rgb, result.detections) if question.boxes else picture.frame.rgb
    return Snapshot(encode_jpeg(rgb, question.max_width), result)


def take_preview(question: TakePreview, worker: Worker | None) -> Preview:
    return preview_of(_latest(worker), question.max_width, question.with_search)


def _latest(worker: Worker | None) -> Searched:
    player = worker.player if worker else None
    if not player or not player.latest:
        raise ConflictError("the stream has no current picture")
    return player.latest


def _check_min_height(min_height: float | None, frame: Frame) -> None:
    """Looking for small objects means enlarging the picture, in the process that also holds streams."""
    least = math.ceil(math.sqrt(frame.width * frame.height) / limits.SIDE_TO_MIN_HEIGHT)
    if min_height is not None and min_height < least:
        raise TooLargeError(f"min_height must be at least {least} for a {frame.width}x{frame.height} image")
