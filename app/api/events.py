"""`/v1/events`."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response, WebSocket
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.context import TheService
from app.api.periods import Time, site_ms
from app.api.sockets import serve_socket
from app.domain.events import Event, EventType
from app.errors import NotFoundError
from app.records import csv as csv_export
from app.records.recorder import Recorder
from app.store.events import LAST_ID, Selection

router = APIRouter(tags=["events"])


class FollowQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stream: str | None = Field(default=None, max_length=64)
    type: EventType | None = None
    after: int | None = Field(default=None, ge=0, le=LAST_ID, description="An id")


class EventQuery(FollowQuery):
    before: int = Field(default=LAST_ID, ge=0, le=LAST_ID, description="An id")
    since: Time | None = Field(default=None, description="Included. Without an offset, it is the site's time")
    until: Time | None = Field(default=None, description="Not included")
    order: Literal["asc", "desc"] = Field(default="asc", description="By id")

    def selection(self, recorder: Recorder, limit: int) -> Selection:
        times = site_ms(self.since, recorder.settings), site_ms(self.until, recorder.settings)
        return Selection(self.stream, self.type, self.after or 0, self.before, *times, self.order == "desc", limit)


class PageQuery(EventQuery):
    limit: int = Field(default=100, ge=1, le=limits.EVENTS_A_PAGE)


class EventPage(BaseModel):
    events: list[Event]


@router.get("/v1/events", response_model_exclude_none=True)
async def list_events(query: Annotated[PageQuery, Query()], service: TheService) -> EventPage:
    """For the next page, pass the last id as `after`, or as `before` if `order` is `desc`."""
    return EventPage(events=await service.recorder.event_log.page(query.selection(service.recorder, query.limit)))


@router.get("/v1/events.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
async def export_events(query: Annotated[EventQuery, Query()], service: TheService) -> Response:
    """Every event that matches, for a spreadsheet."""
    lines = _csv(service.recorder, query.selection(service.recorder, limits.EVENTS_A_PAGE))
    disposition = {"Content-Disposition": 'attachment; filename="events.csv"'}
    return StreamingResponse(lines, media_type="text/csv", headers=disposition)


@router.get(
    "/v1/events/{event_id}/snapshot.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
async def read_event_snapshot(event_id: Annotated[int, Path(ge=0, le=LAST_ID)], service: TheService) -> Response:
    try:
        jpeg = await asyncio.to_thread(service.recorder.event_log.snapshots.path(event_id).read_bytes)
    except OSError:
        raise NotFoundError("that event has no snapshot, or it is no longer kept") from None
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@router.websocket("/v1/events/ws")
async def follow_events(socket: WebSocket, query: Annotated[FollowQuery, Query()], service: TheService) -> None:
    """Without `after`, it starts with the next event."""
    event_log = service.recorder.event_log
    newest = event_log.last_id
    selection = Selection(query.stream, query.type, newest if query.after is None else min(query.after, newest))
    await serve_socket(
        socket, service, (event.to_json() async for page in event_log.follow(selection) for event in page)
    )


async def _csv(recorder: Recorder, selection: Selection) -> AsyncIterator[str]:
    yield csv_export.header()
    while page := await recorder.event_log.page(selection):
        yield csv_export.rows(page, recorder.settings.zone)
        last = page[-1].id
        selection = replace(selection, before=last) if selection.newest_first else replace(selection, after=last)
