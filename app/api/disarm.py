"""`/v1/disarm`."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.context import TheCaller, TheService
from app.domain.disarming import Disarming, DisarmRequest

router = APIRouter(prefix="/v1/disarm", tags=["incidents"])


class Disarmed(BaseModel):
    disarmed: list[Disarming] = Field(description="Empty while everything is armed")
    until: datetime | None = Field(description="When the last of them ends")


@router.get("")
async def read_disarmed(service: TheService) -> Disarmed:
    current = service.recorder.alerting.arming.current()
    return Disarmed(disarmed=current, until=max((each.until for each in current), default=None))


@router.post("")
async def disarm(wanted: DisarmRequest, caller: TheCaller, service: TheService) -> Disarmed:
    """Silence incidents and messages to people. Events are still recorded, and camera faults still alert."""
    await service.recorder.alerting.arming.disarm(wanted, caller.name)
    return await read_disarmed(service)


@router.delete("", status_code=204, response_class=Response)
async def rearm(
    service: TheService, disarming_id: Annotated[str | None, Query(alias="id", description="Only this one")] = None
) -> None:
    await service.recorder.alerting.arming.rearm(disarming_id)
