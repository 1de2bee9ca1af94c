"""`POST /v1/vision/detection`: the protocol of DeepStack, as Frigate and Home Assistant speak it."""

import asyncio
import logging
import math
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from app.api.context import TheService
from app.api.credentials import find_credential
from app.api.forms import IMAGE_FIELD, Part, image_in, read_upload
from app.api.problems import refusal, status_of
from app.domain.results import Detection
from app.errors import InputError, UnavailableError
from app.protocol.messages import DetectPhoto
from app.service import Service
from detector.catalog import DEFAULT_MODEL
from detector.options import SearchOptions

logger = logging.getLogger(__name__)
router = APIRouter(tags=["photos"])

DEFAULT_CONFIDENCE = 0.45  # the protocol's
MOST_PREDICTIONS = 20  # Frigate fails on more
READ_LIMIT_S = 30.0

_FIELDS = {
    IMAGE_FIELD: {"type": "string", "format": "binary"},
    "api_key": {"type": "string", "description": "Any token"},
    "min_confidence": {"type": "number", "minimum": 0, "maximum": 1, "default": DEFAULT_CONFIDENCE},
}
_BODY = {"multipart/form-data": {"schema": {"type": "object", "properties": _FIELDS, "required": [IMAGE_FIELD]}}}


class Prediction(BaseModel):
    label: str
    confidence: float
    x_min: int
    y_min: int
    x_max: int
    y_max: int


class Reply(BaseModel):
    success: bool
    predictions: list[Prediction]
    error: str | None = None


_REFUSALS: dict[int | str, dict[str, Any]] = {
    kind: {"model": Reply, "description": "Refused"} for kind in ("4XX", "5XX")
}


@router.post(
    "/v1/vision/detection",
    response_model=Reply,
    response_model_exclude_none=True,
    responses=_REFUSALS,
    openapi_extra={"security": [{"token": []}], "requestBody": {"required": True, "content": _BODY}},
)
async def detect_as_deepstack(request: Request, service: TheService) -> Reply | JSONResponse:
    """The best 20 people in an image. The token is the form's `api_key`, or a bearer token."""
    try:
        form = await _read_form(request, service)
        if not _is_allowed(form, request, service):
            if not service.wrong_keys.count:  # Frigate takes a refusal for an empty picture, and says nothing
                logger.warning(
                    "a DeepStack request from %s has a wrong api_key", request.client and request.client.host
                )
            service.wrong_keys.add()
            return _failure(401, "a valid token is needed: send it as the form field api_key")
        return await _detect(form, service)
    except (InputError, UnavailableError, ClientDisconnect) as error:
        return _failure(status_of(error), str(error))


async def _read_form(request: Request, service: Service) -> dict[str, Part]:
    """The token is in the body, so anyone can make us read one. They wait apart from those we know."""
    try:
        async with asyncio.timeout(READ_LIMIT_S):
            with service.anonymous_uploads.place() as on_bytes:
                return await read_upload(request, on_bytes)
    except TimeoutError:
        raise InputError(f"the upload took over {READ_LIMIT_S:g} s") from None


def _is_allowed(form: dict[str, Part], request: Request, service: Service) -> bool:
    credential = find_credential(request, service.access)
    has_bearer = not credential.is_cookie and credential.token(service.access)
    return bool(has_bearer or service.access.by_token(_text(form, "api_key")))


async def _detect(form: dict[str, Part], service: Service) -> Reply:
    image = image_in(form)
    photo = DetectPhoto("upload", image.data, [DEFAULT_MODEL], SearchOptions(), _confidence(form))
    with service.uploads.place() as on_bytes:
        on_bytes(len(image.data))
        result = await service.uploads.detect(photo)
    return Reply(success=True, predictions=[_prediction(each) for each in result.detections[:MOST_PREDICTIONS]])


def _text(form: dict[str, Part], name: str) -> str:
    return form[name].data.decode(errors="replace").strip() if name in form else ""


def _confidence(form: dict[str, Part]) -> float:
    try:
        confidence = float(_text(form, "min_confidence").replace(",", ".") or DEFAULT_CONFIDENCE)
    except ValueError:
        confidence = math.nan
    if not 0 <= confidence <= 1:
        raise InputError("min_confidence must be a number from 0 to 1, such as 0.6")
    return confidence


def _prediction(found: Detection) -> Prediction:
    x_min, y_min, x_max, y_max = map(round, found.box)
    return Prediction(label=found.label, confidence=found.score, x_min=x_min, y_min=y_min, x_max=x_max, y_max=y_max)


def _failure(status: int, error: str) -> JSONResponse:
    return refusal(status, error, Reply(success=False, predictions=[], error=error).model_dump())
