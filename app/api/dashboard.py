"""What the dashboard needs: its files, its previews, its search for cameras, and the videos dropped on it."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api import onvif, static
from app.api.context import TheService
from app.api.forms import read_chunks
from app.api.streams import StreamView, view_of
from app.domain.streams import Name, SourceText
from app.domain.view import Aspect, Rotation, View
from app.protocol.messages import TakePreview
from app.protocol.preview import FirstPicture, Preview
from app.supervision.first_picture import first_picture

router = APIRouter(tags=["dashboard"])
router.include_router(static.router)
router.include_router(onvif.router)

_BODY = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class PictureRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)

    source: SourceText = Field(repr=False)
    stream: Name | None = Field(default=None, description="The stream whose password *** stands for")
    aspect: Aspect | None = None
    rotation: Rotation = 0
    max_width: int = Field(default=640, ge=16, le=3840)


@router.get(
    "/v1/streams/{name}/preview",
    response_model=Preview,
    response_model_exclude_none=True,
    responses={204: {"description": "The latest frame is still `unless`"}},
)
async def read_preview(
    name: str,
    service: TheService,
    max_width: Annotated[int, Query(ge=16, le=3840)] = 640,
    search: Annotated[bool, Query(description="Add the particles by stage, and the posterior")] = False,
    unless: Annotated[int | None, Query(description="The number of a frame that the caller has")] = None,
) -> Preview | Response:
    """The latest searched picture with its own result, or 409 if the stream has no current one."""
    stream = service.registry[name]
    if stream.require_current().frame == unless:
        return Response(status_code=204)
    return cast(Preview, await service.registry.supervisor.ask(stream, lambda run: TakePreview(run, max_width, search)))


@router.post("/v1/picture")
async def take_picture(asked: PictureRequest, service: TheService) -> FirstPicture:
    """One picture from a source, which is not stored. If it gives none, 422 says why."""
    source, view = service.registry.source_of(asked.source, asked.stream), View(asked.aspect, asked.rotation)
    return await first_picture(source, view, asked.max_width, service.registry.supervisor)


@router.post("/v1/videos", status_code=201, openapi_extra={"requestBody": _BODY})
async def add_video(name: Annotated[Name, Query()], request: Request, service: TheService) -> StreamView:
    """Play the body in a loop, as a new trial stream. The file is deleted with the stream."""
    service.registry.check_room(name)
    return view_of(await service.videos.add(name, read_chunks(request, limits.VIDEO_BYTES)))
