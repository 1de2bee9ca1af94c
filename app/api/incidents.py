"""`/v1/incidents`."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.changes import ignoring_read_only
from app.api.context import TheCaller, TheService
from app.api.events import JPEG, read_event_snapshot
from app.api.periods import Time, site_ms
from app.domain.incidents import Incident, IncidentFacts, IncidentState
from app.domain.site import SiteSettings
from app.domain.wording import describe
from app.service import Service
from app.store import events, incidents
from app.store.events import LAST_ID
from app.store.incidents import IncidentSelection

router = APIRouter(prefix="/v1/incidents", tags=["incidents"])

IncidentId = Annotated[int, Path(ge=0, lt=LAST_ID)]


class IncidentView(IncidentFacts):
    summary: str = Field(description="In words, such as: 2 people in Exclusion")
    picture: str | None = Field(description="The path of its first picture, while that is kept")
    clip: str | None = Field(description="The path of its clip, if it has one. A read token may not follow it")


class IncidentPage(BaseModel):
    incidents: list[IncidentView]
    counts: dict[IncidentState, int] = Field(description="Of all that match, whatever their state or page")


class IncidentChanges(BaseModel):
    """The fields to change. A read can be edited and sent back."""

    model_config = ConfigDict(extra="forbid")

    state: IncidentState | None = None
    keep: bool | None = Field(default=None, strict=True)


class _EditableChanges(IncidentChanges):
    model_config = ConfigDict(title="IncidentChanges")

    _editable = ignoring_read_only(IncidentView, IncidentChanges)


class IncidentQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stream: str | None = Field(default=None, max_length=64)
    zone: str | None = Field(default=None, max_length=64, description="The name or id of a zone or a line")
    state: IncidentState | None = None
    keep: bool | None = None
    ongoing: bool | None = Field(default=None, description="Whether it has yet to end")
    after: int = Field(default=0, ge=0, le=LAST_ID, description="An id")
    before: int = Field(default=LAST_ID, ge=0, le=LAST_ID, description="An id")
    since: Time | None = Field(default=None, description="Of its start. Without an offset, it is the site's time")
    until: Time | None = Field(default=None, description="Not included")
    order: Literal["asc", "desc"] = Field(default="desc", description="By id")
    limit: int = Field(default=100, ge=1, le=limits.EVENTS_A_PAGE)

    def selection(self, site: SiteSettings) -> IncidentSelection:
        times = site_ms(self.since, site), site_ms(self.until, site)
        plain = self.model_dump(exclude={"since", "until", "order"})
        return IncidentSelection(**plain, since_ms=times[0], until_ms=times[1], newest_first=self.order == "desc")


async def views_of(found: list[Incident], service: Service) -> list[IncidentView]:
    pictured = await service.database.run(partial(events.snapshot_owners, [each.first.id for each in found]))
    return [
        IncidentView(
            **each.model_dump(include=set(IncidentFacts.model_fields)),
            summary=describe(each.worst),
            picture=f"/v1/incidents/{each.id}/picture.jpg" if each.first.id in pictured else None,
            clip=f"/v1/incidents/{each.id}/clip.mp4" if service.recorder.clips.files.clip(each.id).exists() else None,
        )
        for each in found
    ]


@router.get("")
async def list_incidents(query: Annotated[IncidentQuery, Query()], service: TheService) -> IncidentPage:
    """Newest first. For the next page, pass the last id as `before`, or as `after` if `order` is `asc`."""
    selection = query.selection(service.recorder.settings)
    found = await service.recorder.alerting.incidents.page(selection)
    unpaged = replace(selection, state=None, after=0, before=LAST_ID)
    counts = await service.database.run(partial(incidents.count_by_state, unpaged))
    return IncidentPage(incidents=await views_of(found, service), counts=counts)


@router.get("/{incident_id}")
async def read_incident(incident_id: IncidentId, service: TheService) -> IncidentView:
    """Its events are at `/v1/events?incident=ID`."""
    return (await views_of([await service.recorder.alerting.incidents.get(incident_id)], service))[0]


@router.patch("/{incident_id}")
async def edit_incident(
    incident_id: IncidentId, changes: _EditableChanges, caller: TheCaller, service: TheService
) -> IncidentView:
    """After `false_alarm`, what stood motionless in the incident does not alert from that place again."""
    incident = await service.recorder.alerting.change(incident_id, changes.state, changes.keep, caller.name)
    return (await views_of([incident], service))[0]


@router.get("/{incident_id}/picture.jpg", response_class=Response, responses=JPEG)
async def read_incident_picture(incident_id: IncidentId, service: TheService) -> Response:
    incident = await service.recorder.alerting.incidents.get(incident_id)
    return await read_event_snapshot(incident.first.id, service)
