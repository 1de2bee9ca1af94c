"""An incident's clip and its evidence. They show faces, so the guard admits only admin and guard tokens."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from app import limits
from app.api.context import TheService
from app.api.incidents import IncidentId
from app.errors import NotFoundError
from app.records import evidence_zip
from app.store.events import Selection

router = APIRouter(prefix="/v1/incidents/{incident_id}", tags=["incidents"])


@router.get("/clip.mp4", response_class=Response, responses={200: {"content": {"video/mp4": {}}}})
async def read_clip(incident_id: IncidentId, request: Request, service: TheService) -> Response:
    """As far as it has been recorded. What a browser cannot play is converted first."""
    clips, incident = service.recorder.clips, await service.recorder.alerting.incidents.get(incident_id)
    path = await clips.playable(incident)
    try:
        if "range" in request.headers or not clips.is_recording(incident):
            return FileResponse(path, media_type="video/mp4", stat_result=path.stat())
        chunks, size = evidence_zip.read_in_chunks(path)  # FileResponse would read on past the length that it sent
    except FileNotFoundError:
        raise NotFoundError("that clip is no longer kept") from None
    return StreamingResponse(chunks, headers={"Content-Length": str(size)}, media_type="video/mp4")


@router.get("/evidence.zip", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
async def export_evidence(incident_id: IncidentId, service: TheService) -> Response:
    """What is kept of the clip, the stills and the events, with names, times and SHA-256 sums."""
    recorder, incident = service.recorder, await service.recorder.alerting.incidents.get(incident_id)
    selection = Selection(incident=incident_id, limit=limits.EVENTS_A_PAGE)
    events = [event async for page in recorder.event_log.pages(selection) for event in page]
    members: dict[str, Iterable[bytes]] = await asyncio.to_thread(
        evidence_zip.documents, incident, events or [incident.first], recorder.settings
    )
    if picture := await recorder.event_log.picture(incident.first.id):
        members["snapshot.jpg"] = [picture]
    with suppress(FileNotFoundError):
        members["still.jpg"], _ = evidence_zip.read_in_chunks(recorder.clips.files.still(incident_id))
    with suppress(NotFoundError, FileNotFoundError):
        members["clip.mp4"], _ = evidence_zip.read_in_chunks(await recorder.clips.playable(incident))
    headers = {"Content-Disposition": f'attachment; filename="incident-{incident_id}-{incident.stream}.zip"'}
    archive = evidence_zip.zipped(members, datetime.now(recorder.settings.zone))
    return StreamingResponse(archive, headers=headers, media_type="application/zip")
