"""`/v1/destinations`."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.api.changes import IfMatch, ignoring_read_only, tag
from app.api.context import TheService
from app.delivery.outbox import Outbox
from app.domain.destinations import DestinationSpec, Url
from app.domain.events import EventDetails, EventType
from app.domain.revisions import revision_of
from app.domain.streams import Name
from app.records.event_log import Entry
from app.service import Service
from app.store import events
from app.store.times import now_ms

router = APIRouter(prefix="/v1/destinations", tags=["alerts"])


class DestinationView(DestinationSpec):
    password: None = Field(default=None, exclude=True)
    waiting: int = Field(description="Events that it has yet to take or pass over")
    error: str | None = Field(description="Why the last try, or the last test, failed")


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
    stored = await service.database.run(events.span)
    fields = outbox.destination.model_dump(include=DestinationSpec.model_fields.keys() - {"password"})
    waiting = len(range(max(stored.start, outbox.last_id + 1), stored.stop))
    return DestinationView(**fields, waiting=waiting, error=outbox.problem)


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
    outbox = service.dispatch[name]
    service.recorder.event_log.record(Entry("", now_ms(), [EventDetails(type=EventType.TEST, destination=name)]))
    return await _view_of(outbox, service)
