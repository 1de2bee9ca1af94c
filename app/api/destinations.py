"""`/v1/destinations`."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.changes import IfMatch, ignoring_read_only, tag
from app.api.context import TheService
from app.delivery.outbox import Outbox
from app.domain.addresses import masked
from app.domain.destinations import DestinationSpec, Kind, Url, kind_of
from app.domain.revisions import revision_of
from app.domain.sources import MASK
from app.domain.streams import Name
from app.service import Service
from app.store.times import from_ms

router = APIRouter(prefix="/v1/destinations", tags=["alerts"])

Status = Literal["untested", "ok", "waiting", "failing", "gone"]


class DestinationView(DestinationSpec):
    url: str = Field(description="With its secrets shown as ***")
    password: None = Field(default=None, exclude=True)
    kind: Kind
    status: Status
    waiting: int = Field(description="The events or messages that it wants, and has yet to take")
    error: str | None = Field(description="Why the last try, or the last test, failed")
    warning: str | None = Field(description="What it does without: its pictures, or a zone that does not exist")
    delivered: datetime | None = Field(description="When it last took something")
    next_try: datetime | None = Field(description="After a failure")


class NewDestination(DestinationView):
    secret: str = Field(description="The key of a webhook's signatures, which is never shown again")


class DestinationList(BaseModel):
    destinations: list[DestinationView]


class DestinationChanges(DestinationSpec):
    """The fields to change. A read can be edited and sent back."""

    name: Name = Field(default_factory=str)
    url: Url = Field(default_factory=str, repr=False)

    _editable = ignoring_read_only(NewDestination, DestinationSpec)


async def _view_of(outbox: Outbox, service: Service) -> DestinationView:
    destination, waiting = outbox.destination, await outbox.count_waiting()
    unknown = destination.unknown_zones(stream.spec for stream in service.registry)
    fields = destination.model_dump(include=DestinationSpec.model_fields.keys() - {"password"})
    fields |= {"url": masked(destination.url), "headers": dict.fromkeys(destination.headers, MASK)}
    return DestinationView(
        **fields,
        kind=kind_of(destination),
        status=_status(outbox, waiting),
        waiting=waiting,
        error=outbox.problem,
        warning=f"no zone or line is named {unknown[0]!r}" if unknown else outbox.warning,
        delivered=from_ms(outbox.progress.delivered_ms) if outbox.progress.delivered_ms else None,
        next_try=from_ms(outbox.retry_ms) if outbox.retry_ms else None,
    )


def _status(outbox: Outbox, waiting: int) -> Status:
    if outbox.problem:
        return "gone" if outbox.progress.gone else "failing"
    return "waiting" if waiting else "ok" if outbox.progress.delivered_ms else "untested"


async def _tagged_view(outbox: Outbox, response: Response, service: Service) -> DestinationView:
    tag(response, revision_of(outbox.destination))
    return await _view_of(outbox, service)


@router.get("")
async def list_destinations(service: TheService) -> DestinationList:
    return DestinationList(destinations=[await _view_of(outbox, service) for outbox in list(service.dispatch)])


@router.post("", status_code=201)
async def add_destination(spec: DestinationSpec, response: Response, service: TheService) -> NewDestination:
    """It gets every event from now on. Faults show later, in `error`."""
    outbox = await service.dispatch.add(spec)
    return NewDestination(**dict(await _tagged_view(outbox, response, service)), secret=outbox.destination.secret)


@router.get("/{name}")
async def read_destination(name: str, response: Response, service: TheService) -> DestinationView:
    return await _tagged_view(service.dispatch[name], response, service)


@router.patch("/{name}")
async def edit_destination(
    name: str, changes: DestinationChanges, expected: IfMatch, response: Response, service: TheService
) -> DestinationView:
    """Change some fields, and try again at once. What is waiting stays."""
    outbox = await service.dispatch.edit(name, changes.model_dump(exclude_unset=True), expected)
    return await _tagged_view(outbox, response, service)


@router.delete("/{name}", status_code=204, response_class=Response)
async def delete_destination(name: str, expected: IfMatch, service: TheService) -> None:
    await service.dispatch.remove(name, expected)


@router.post("/{name}/test", status_code=202)
async def send_test(name: str, service: TheService) -> DestinationView:
    """Raise an event of the type `test`, which goes only here, behind whatever is waiting."""
    return await _view_of(await service.dispatch.test(name), service)


@router.post("/{name}/skip")
async def skip_waiting(
    name: str, service: TheService, everything: Annotated[bool, Query(alias="all")] = False
) -> DestinationView:
    """Give up the first thing that is waiting for it, or with `all` everything. The events stay in the record."""
    return await _view_of(await service.dispatch.skip(name, everything=everything), service)
