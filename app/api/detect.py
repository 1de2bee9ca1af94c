"""`POST /v1/detect`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.context import TheService
from app.api.forms import IMAGE_FIELD, image_in, read_upload
from app.domain.results import DEFAULT_MIN_SCORE
from app.domain.search_options import PhotoSearch
from app.protocol.messages import DetectPhoto
from app.protocol.preview import PhotoResult
from detector.catalog import DEFAULT_MODEL

router = APIRouter(tags=["photos"])

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {IMAGE_FIELD: _BINARY}, "required": [IMAGE_FIELD]}
_BODY = {"multipart/form-data": {"schema": _FORM}, "application/octet-stream": {"schema": _BINARY}}


class DetectQuery(PhotoSearch):
    model_config = ConfigDict(extra="forbid")

    model: list[str] = Field(default=[DEFAULT_MODEL], max_length=limits.MODELS, description="See /v1/models")
    min_score: float = Field(default=DEFAULT_MIN_SCORE, ge=0, le=1)
    gear: bool = Field(default=False, description="Give each person a `helmet` and a `vest`")
    picture_width: int | None = Field(default=None, ge=16, le=3840, description="Add `jpeg`, at most this wide")


class ModelList(BaseModel):
    models: list[str]


@router.get("/v1/models")
async def list_models(service: TheService) -> ModelList:
    """The names that uploads and streams may ask for."""
    return ModelList(models=service.registry.models.names())


@router.post(
    "/v1/detect", response_model_exclude_none=True, openapi_extra={"requestBody": {"required": True, "content": _BODY}}
)
async def detect(request: Request, query: Annotated[DetectQuery, Query()], service: TheService) -> PhotoResult:
    """Find objects in one image, which is known by its content."""
    service.registry.models.check(query.model)
    options = query.search_options()
    with service.uploads.place() as on_bytes:
        image = image_in(await read_upload(request, on_bytes))
        asked = query.model, options, query.min_score, query.gear, query.picture_width
        photo = DetectPhoto(image.file_name or "upload", image.data, *asked)
        return await service.uploads.detect(photo)
