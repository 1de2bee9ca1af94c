"""`/v1/streams`."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Response, WebSocket
from pydantic import BaseModel, Field

from app.api.changes import IfMatch, ignoring_read_only, tag
from app.api.context import TheCaller, TheService
from app.api.sockets import serve_socket
from app.domain.results import FrameResult
from app.domain.sources import public_text
from app.domain.streams import Name, SourceText, State, StreamSpec
from app.protocol.messages import Snapshot, TakeSnapshot
from app.store.tokens import Role
from app.supervision.status import Stream

router = APIRouter(prefix="/v1/streams", tags=["streams"])


class StreamView(StreamSpec):
    source: str = Field(description="With any password shown as ***. A read token sees no user part or query")
    state: State
    error: str | None
    frames_processed: int
    frames_dropped: int = Field(description="Frames that were due under `fps`, and lost because they were late")
    measured_fps: float
    overloaded: bool
    watching: bool = Field(description="Whether it has a current, usable picture")
    people: int | None = Field(description="In the picture now; null when that is unknown")


class StreamList(BaseModel):
    streams: list[StreamView]


class StreamChanges(StreamSpec):
    """The fields to change. Those that only reads have are ignored, so a read can be edited and sent back."""

    name: Name = Field(default_factory=str)
    source: SourceText = Field(default_factory=str, repr=False)

    _editable = ignoring_read_only(StreamView, StreamSpec)


def view_of(stream: Stream, is_admin: bool = True) -> StreamView:
    """The spec is valid already, and checking large zones again would hold up every other request."""
    current = stream.current
    return StreamView.model_construct(
        None,
        **dict(stream.spec) | {"source": str(stream.source) if is_admin else public_text(stream.source)},
        state=stream.state,
        error=stream.error,
        frames_processed=stream.meter.processed,
        frames_dropped=stream.meter.dropped,
        measured_fps=round(stream.measured_fps, 2),
        overloaded=stream.overloaded,
        watching=stream.watching,
        people=current.people if current else None,
    )


def _tagged_view(stream: Stream, response: Response, *, is_admin: bool = True) -> StreamView:
    tag(response, stream.revision)
    return view_of(stream, is_admin)


@router.get("")
async def list_streams(caller: TheCaller, service: TheService) -> StreamList:
    return StreamList.model_construct(
        streams=[view_of(stream, caller.role is Role.ADMIN) for stream in service.registry.with_trials()]
    )


@router.post("", status_code=201)
async def add_stream(spec: StreamSpec, response: Response, service: TheService) -> StreamView:
    """Store a stream and start it. A camera's faults show later, in `state` and `error`."""
    return _tagged_view(await service.registry.add(spec), response)


@router.get("/{name}")
async def read_stream(name: str, caller: TheCaller, response: Response, service: TheService) -> StreamView:
    return _tagged_view(service.registry[name], response, is_admin=caller.role is Role.ADMIN)


@router.patch("/{name}")
async def edit_stream(
    name: str, changes: StreamChanges, expected: IfMatch, response: Response, service: TheService
) -> StreamView:
    """Change some fields. The stream runs on, and reconnects only for a new source."""
    given = {field: getattr(changes, field) for field in changes.model_fields_set}
    return _tagged_view(await service.registry.edit(name, given, expected), response)


@router.delete("/{name}", status_code=204, response_class=Response)
async def delete_stream(name: str, expected: IfMatch, service: TheService) -> None:
    await service.registry.remove(name, expected)


@router.get("/{name}/detections", response_model_exclude_none=True)
async def read_detections(name: str, service: TheService) -> FrameResult:
    """The latest result, or 409 if the stream has no current one."""
    return service.registry[name].require_current()


@router.get("/{name}/snapshot.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def read_snapshot(
    name: str,
    service: TheService,
    boxes: Annotated[bool, Query(description="Draw the detections")] = False,
    max_width: Annotated[int | None, Query(ge=16)] = None,
) -> Response:
    """The latest searched picture, or 409 if the stream has no current one. `X-Frame` is its number."""
    stream = service.registry[name]
    stream.require_current()
    answer = await service.registry.supervisor.ask(stream, lambda run: TakeSnapshot(run, boxes, max_width))
    snapshot = cast(Snapshot, answer)
    return Response(snapshot.jpeg, media_type="image/jpeg", headers={"X-Frame": str(snapshot.result.frame)})


@router.websocket("/{name}/ws")
async def follow_stream(name: str, socket: WebSocket, service: TheService) -> None:
    stream = service.registry[name]
    with stream.broadcast.subscribe() as subscription:
        if stream.state is not State.LIVE:
            subscription.put(stream.status_json())
        await serve_socket(socket, service, subscription)
