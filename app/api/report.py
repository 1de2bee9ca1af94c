"""`/v1/report`."""

import asyncio
from datetime import datetime, time, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.api.context import TheService
from app.api.downloads import named
from app.api.periods import Time, site_ms
from app.records.report import page
from app.records.report.figures import Report
from app.service import Service
from app.store.times import from_ms, now_ms

router = APIRouter(prefix="/v1", tags=["site"])

DEFAULT_DAYS = 7


class ReportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: Time | None = Field(default=None, description="Rounded down to the hour. By default, it covers seven days")
    until: Time | None = Field(
        default=None, description="Not included. Rounded up to the hour; by default, and at most, now"
    )
    stream: list[str] = Field(default=[], max_length=limits.STREAMS, description="Only these; by default, all")

    async def report(self, service: Service) -> Report:
        for name in self.stream:
            service.registry[name]  # refuses a mistyped name, which would read as a quiet week
        site = service.recorder.settings
        until_ms = site_ms(self.until or from_ms(now_ms()), site) or 0
        last_day = from_ms(min(until_ms, now_ms()) - 1).astimezone(site.zone)
        since = self.since or datetime.combine(last_day - timedelta(days=DEFAULT_DAYS - 1), time())
        return await service.reporter.report(site_ms(since, site) or 0, until_ms, self.stream)


@router.get("/report", response_model=Report)
async def read_report(query: Annotated[ReportQuery, Query()], service: TheService) -> Response:
    """People, crossings, incidents, helmets and vests over a period, with the share of it that was watched."""
    return Response(
        await asyncio.to_thread((await query.report(service)).model_dump_json), media_type="application/json"
    )


@router.get("/report.html", response_class=Response, responses={200: {"content": {"text/html": {}}}})
async def read_report_page(query: Annotated[ReportQuery, Query()], service: TheService) -> Response:
    """The same, with charts, as one file that prints on A4."""
    report = await query.report(service)
    headers = named(f"{page.file_stem(report)}.html", "inline") | {"Content-Security-Policy": page.POLICY}
    return HTMLResponse(await asyncio.to_thread(page.render, report), headers=headers)
