"""`/v1/events`."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response, WebSocket
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.context import TheService
from app.api.downloads import named
from app.api.periods import Time, site_ms
from app.api.sockets import serve_socket
from app.domain.events import Event, EventType
from app.errors import NotFoundError
from app.records import csv as csv_export
from app.records.recorder import Recorder
from app.store.events import LAST_ID, Selection
from app.store.times import from_ms, now_ms, to_ms

router = APIRouter(tags=["events"])

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


class FollowQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stream: str | None = Field(default=None, max_length=64)
    type: EventType | None = None
    zone: str | None = Field(default=None, max_length=64, description="The name or id of a zone or a line")
    label: str | None = Field(default=None, max_length=64, description="Of the object that the event is about")
    after: int | None = Field(default=None, ge=0, le=LAST_ID, description="An id")


class EventQuery(FollowQuery):
    incident: int | None = Field(default=None, ge=0, le=LAST_ID, description="An id")
    before: int = Field(default=LAST_ID, ge=0, le=LAST_ID, description="An id")
    since: Time | None = Field(default=None, description="Included. Without an offset, it is the site's time")
    until: Time | None = Field(default=None, description="Not included")
    order: Literal["asc", "desc"] = Field(default="asc", description="By id")

    def selection(self, recorder: Recorder, limit: int) -> Selection:
        times = site_ms(self.since, recorder.settings), site_ms(self.until, recorder.settings)
        ids, newest_first = (self.after or 0, self.before), self.order == "desc"
        return Selection(
            self.stream, self.type, *ids, *times, newest_first, limit, self.zone, self.incident, self.label
        )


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
    selection = query.selection(service.recorder, limits.EVENTS_A_PAGE)
    headers = named(await _file_name(service.recorder, selection))
    return StreamingResponse(_csv(service.recorder, selection), media_type="text/csv", headers=headers)


@router.get("/v1/events/{event_id}/snapshot.jpg", response_class=Response, responses=JPEG)
async def read_event_snapshot(event_id: Annotated[int, Path(ge=0, le=LAST_ID)], service: TheService) -> Response:
    if not (jpeg := await service.recorder.event_log.picture(event_id)):
        raise NotFoundError("that event has no snapshot, or it is no longer kept")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@router.websocket("/v1/events/ws")
async def follow_events(socket: WebSocket, query: Annotated[FollowQuery, Query()], service: TheService) -> None:
    """Without `after`, it starts with the next event."""
    event_log = service.recorder.event_log
    newest = event_log.last_id
    after = newest if query.after is None else min(query.after, newest)
    selection = Selection(query.stream, query.type, after, zone=query.zone, label=query.label)
    await serve_socket(
        socket, service, (event.to_json() async for page in event_log.follow(selection) for event in page)
    )


async def _file_name(recorder: Recorder, selection: Selection) -> str:
    """It names the days that were asked for. An open period runs from its oldest event, and until today."""
    last_ms = now_ms() if selection.until_ms is None else max(selection.until_ms - 1, 0)
    if (first_ms := selection.since_ms) is None:
        oldest = await recorder.event_log.page(replace(selection, newest_first=False, limit=1))
        first_ms = to_ms(oldest[0].time) if oldest else last_ms
    days = (from_ms(each).astimezone(recorder.settings.zone).date() for each in (first_ms, last_ms))
    return f"{recorder.settings.file_stem('events', *days)}.csv"


async def _csv(recorder: Recorder, selection: Selection) -> AsyncIterator[str]:
    yield csv_export.header()
    async for page in recorder.event_log.pages(selection):
        yield csv_export.rows(page, recorder.settings.zone)
