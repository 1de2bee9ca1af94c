"""`POST /v1/detect`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from app.api.context import TheService
from app.api.forms import IMAGE_FIELD, image_in, read_upload
from app.errors import InputError
from app.results import DEFAULT_MIN_SCORE, FrameResult
from app.streams.messages import DetectPhoto
from app.streams.registry import check_models
from detector.catalog import DEFAULT_MODEL
from detector.options import Search, SearchOptions

router = APIRouter(tags=["photos"])

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {IMAGE_FIELD: _BINARY}, "required": [IMAGE_FIELD]}
_BODY = {"multipart/form-data": {"schema": _FORM}, "application/octet-stream": {"schema": _BINARY}}


class DetectQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: list[str] = Field(default=[DEFAULT_MODEL], max_length=8, description="Installed models, by name")
    search: Search = "particles"
    budget: int | None = Field(default=None, description="Windows to score")
    min_score: float = Field(default=DEFAULT_MIN_SCORE, ge=0, le=1)
    min_height: float | None = Field(default=None, description="The smallest object to search for, in pixels")
    seed: int = 0

    def search_options(self) -> SearchOptions:
        try:
            return SearchOptions(search=self.search, budget=self.budget, min_height=self.min_height, seed=self.seed)
        except ValueError as error:
            raise InputError(str(error)) from None


@router.post(
    "/v1/detect", response_model_exclude_none=True, openapi_extra={"requestBody": {"required": True, "content": _BODY}}
)
async def detect(request: Request, query: Annotated[DetectQuery, Query()], service: TheService) -> FrameResult:
    """Find objects in one image, which is known by its content."""
    check_models(query.model)
    options = query.search_options()
    with service.uploads.place() as on_bytes:
        image = image_in(await read_upload(request, on_bytes))
        photo = DetectPhoto(image.file_name or "upload", image.data, query.model, options, query.min_score)
        return await service.uploads.detect(photo)
