"""`/v1/site`, and each stream's counts."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.changes import IfMatch, ignoring_read_only, tag
from app.api.context import TheCaller, TheService
from app.api.periods import Time, site_ms
from app.domain.addresses import only_host
from app.domain.revisions import revision_of
from app.domain.site import RetentionDays, RetentionMb, SiteSettings
from app.errors import InputError
from app.records import reports, storage
from app.records.reports import Counts, History
from app.records.retention import DAY_MS, Excess
from app.service import Service
from app.store import counts
from app.store.times import now_ms
from app.store.tokens import Role

router = APIRouter(prefix="/v1", tags=["site"])


class SiteView(SiteSettings):
    local_time: datetime = Field(description="The clock that schedules follow")
    heartbeat_error: str | None = Field(description="Why the last call of `heartbeat_url` failed")


class SiteChanges(SiteSettings):
    """The fields to change. A read can be edited and sent back."""

    _editable = ignoring_read_only(SiteView, SiteSettings)


class HistoryQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: Time | None = Field(default=None, description="Rounded down to five minutes. By default, the day's start")
    until: Time | None = Field(default=None, description="Rounded up to five minutes. By default, and at most, now")


class RetentionQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    retention_days: RetentionDays | None = Field(default=None, description="By default, the site's")
    retention_mb: RetentionMb | None = Field(default=None, description="By default, the site's")


def _tagged_view(service: Service, response: Response, *, is_admin: bool = True) -> SiteView:
    settings = service.recorder.settings
    tag(response, revision_of(settings))
    if settings.heartbeat_url and not is_admin:  # whoever knows it can make a dead box seem alive
        settings = settings.model_copy(update={"heartbeat_url": only_host(settings.heartbeat_url)})
    return SiteView(
        **dict(settings),
        local_time=datetime.now(UTC).astimezone(settings.zone),
        heartbeat_error=service.heartbeat.error,
    )


@router.get("/site")
async def read_site(response: Response, caller: TheCaller, service: TheService) -> SiteView:
    return _tagged_view(service, response, is_admin=caller.role is Role.ADMIN)


@router.patch("/site")
async def edit_site(changes: SiteChanges, expected: IfMatch, response: Response, service: TheService) -> SiteView:
    """Takes effect at once: a shorter retention deletes what is now too old."""
    await service.recorder.change_settings(changes.model_dump(exclude_unset=True), expected)
    return _tagged_view(service, response)


@router.get("/storage")
async def read_storage(service: TheService) -> storage.Storage:
    """What the records use of the disk, and how many days of them it will hold."""
    recorder = service.recorder
    return await service.database.run(
        partial(storage.measure, recorder.settings, recorder.event_log.snapshots, now_ms())
    )


@router.get("/storage/excess")
async def read_excess(query: Annotated[RetentionQuery, Query()], service: TheService) -> Excess:
    """What these limits would delete if they were saved now. It deletes nothing."""
    settings = service.recorder.settings.model_copy(update=query.model_dump(exclude_none=True))
    return await service.database.run(service.recorder.retention(settings).excess)


@router.get("/streams/{name}/counts")
async def read_counts(name: str, service: TheService) -> Counts:
    """Head counts now, and each line's totals."""
    stream = service.registry[name]
    report = partial(reports.line_totals, name, stream.spec.lines, service.recorder.settled_ms(stream))
    lines = await service.database.run(report)
    return reports.present_counts(stream.current, stream.spec, lines)


@router.delete("/streams/{name}/counts", status_code=204, response_class=Response)
async def reset_counts(name: str, service: TheService) -> None:
    """Start the totals of the stream's lines again from zero. Its history stays."""
    await service.database.run(partial(counts.reset_totals, service.registry[name].name, now_ms()))


@router.get("/streams/{name}/history")
async def read_history(name: str, query: Annotated[HistoryQuery, Query()], service: TheService) -> History:
    """People and crossings over a period, with the gaps when the stream was not watched."""
    stream, site = service.registry[name], service.recorder.settings
    midnight = datetime.now(site.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    since_ms, until_ms = site_ms(query.since or midnight, site) or 0, site_ms(query.until, site) or now_ms()
    if query.until and until_ms < since_ms:
        raise InputError("until is before since")
    if until_ms - since_ms > limits.HISTORY_DAYS * DAY_MS:
        raise InputError(f"ask for at most {limits.HISTORY_DAYS} days at a time")
    since_ms -= since_ms % counts.BUCKET_MS
    until_ms = max(min(until_ms + -until_ms % counts.BUCKET_MS, service.recorder.settled_ms(stream)), since_ms)
    return await service.database.run(partial(reports.history, name, stream.spec.lines, since_ms, until_ms))
