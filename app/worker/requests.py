"""What a worker process does when asked for a photo's detections or a stream's picture."""

import io

from app.domain.results import FrameResult
from app.errors import ConflictError
from app.media.drawing import draw_detections, encode_jpeg
from app.media.photos import read_photo
from app.media.picture import shrunk
from app.media.searching import Searched, Searcher, check_min_height
from app.protocol.messages import DetectPhoto, Snapshot, TakePreview, TakeSnapshot
from app.protocol.preview import Preview
from app.worker.connection import Worker
from app.worker.model_cache import Models
from app.worker.preview import preview_of
from tracking.pipeline import Mode, Pipeline


def detect_photo(question: DetectPhoto, models: Models) -> FrameResult:
    picture = read_photo(io.BytesIO(question.data))
    check_min_height(question.options.min_height, picture.frame)
    pipeline = Pipeline(models.ready(question.models, question.options), question.options, Mode.STILL)
    return Searcher(question.name, pipeline, question.min_score).search(picture)


def take_snapshot(question: TakeSnapshot, worker: Worker | None) -> Snapshot:
    picture, result, _ = _latest(worker)
    # `shrunk` gives even widths, so an odd one is reached from just above.
    small = shrunk(picture.frame, (question.max_width or result.width) + 1)
    rgb = draw_detections(small.rgb, result.detections, small.width / result.width) if question.boxes else small.rgb
    return Snapshot(encode_jpeg(rgb, question.max_width), result)


def take_preview(question: TakePreview, worker: Worker | None) -> Preview:
    return preview_of(_latest(worker), question.max_width, question.with_search)


def _latest(worker: Worker | None) -> Searched:
    player = worker.player if worker else None
    if not player or not player.latest:
        raise ConflictError("the stream has no current picture")
    return player.latest
