"""What a worker process does when asked for a photo's detections or a stream's picture."""

import io

from app.errors import ConflictError
from app.media.drawing import draw_detections, encode_jpeg
from app.media.photos import read_photo
from app.media.picture import shrunk
from app.media.searching import Searcher, check_min_height
from app.protocol.messages import DetectPhoto, Snapshot, TakePreview, TakeSnapshot
from app.protocol.preview import PhotoResult, Preview
from app.rules.gear import check_finds_people, with_gear_at_one_look
from app.worker.analysis import AnalysedPicture
from app.worker.connection import Connection
from app.worker.model_cache import ModelCache
from app.worker.preview import base64_jpeg, preview_of
from detector.gear import load_gear_network
from tracking.pipeline import Footage, Pipeline


def detect_photo(question: DetectPhoto, models: ModelCache) -> PhotoResult:
    picture = read_photo(io.BytesIO(question.data))
    check_min_height(question.options.min_height, picture.frame)
    pipeline = Pipeline(models.ready(question.models, question.options), question.options, Footage.STILL)
    if question.gear:
        check_finds_people(pipeline.labels)
    result = Searcher(question.name, pipeline, question.min_score).search(picture)
    if question.gear:
        result = with_gear_at_one_look(result, picture.frame, load_gear_network())
    jpeg = base64_jpeg(picture.frame, question.picture_width) if question.picture_width else None
    return PhotoResult.model_construct(**dict(result), jpeg=jpeg)


def take_snapshot(question: TakeSnapshot, connection: Connection | None) -> Snapshot:
    picture, _, result, _ = _latest(connection)
    # `shrunk` gives even widths, so an odd one is reached from just above.
    small = shrunk(picture.frame, (question.max_width or result.width) + 1)
    rgb = draw_detections(small.rgb, result.detections, small.width / result.width) if question.boxes else small.rgb
    return Snapshot(encode_jpeg(rgb, question.max_width), result)


def take_preview(question: TakePreview, connection: Connection | None) -> Preview:
    return preview_of(_latest(connection), question.max_width, question.with_search)


def _latest(connection: Connection | None) -> AnalysedPicture:
    frame_loop = connection.frame_loop if connection else None
    if not frame_loop or not frame_loop.latest:
        raise ConflictError("the stream has no current picture")
    return frame_loop.latest
