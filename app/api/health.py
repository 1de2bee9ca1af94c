"""`/healthz` and `/metrics`."""

from collections.abc import Callable, Iterator
from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel

from app.api.context import TheService
from app.api.problems import RETRY_AFTER_S
from app.service import Service
from app.supervision.status import Stream

router = APIRouter(tags=["operations"])

# A value of None leaves the stream out.
_STREAM_METRICS: list[tuple[type[Counter | Gauge], str, str, Callable[[Stream], float | None]]] = [
    (Gauge, "up", "1 while the stream has a current result", lambda s: s.current is not None),
    (Gauge, "fps", "Frames searched a second, over the last 5 s", lambda s: s.measured_fps),
    (Gauge, "latency_seconds", "From the last frame's arrival to its result", lambda s: s.latency_s),
    (Gauge, "overloaded", "1 while the stream loses frames for lack of CPU", lambda s: s.overloaded),
    (Counter, "frames_processed", "Frames searched", lambda s: s.meter.processed),
    (Counter, "frames_dropped", "Frames that were due, and lost because they were late", lambda s: s.meter.dropped),
    (Counter, "reconnects", "Times the stream began reconnecting", lambda s: s.meter.reconnects),
    (Counter, "cpu_seconds", "CPU time spent reading, decoding and searching", lambda s: s.meter.cpu_s),
]


class Health(BaseModel):
    status: Literal["ok", "degraded", "starting"]
    problems: list[str]


@router.get("/healthz", responses={503: {"model": Health, "description": "No worker process is ready"}})
async def read_health(response: Response, service: TheService) -> Health:
    """200 while the service can detect, with whatever is wrong under `problems`."""
    problems = service.problems()
    if not service.can_detect:
        response.status_code, response.headers["Retry-After"] = 503, str(RETRY_AFTER_S)
        return Health(status="starting", problems=problems)
    return Health(status="degraded" if problems else "ok", problems=problems)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(service: TheService) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(_Metrics(service)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        for kind, name, description, read in _STREAM_METRICS:
            family = kind(f"mspw_stream_{name}", description, labels=["stream"])
            for stream in service.registry:
                if (value := read(stream)) is not None:
                    family.add_metric([stream.name], value)
            yield family
        yield Gauge("mspw_problems", "Problems that /healthz names", len(service.problems()))
        yield Gauge("mspw_subscribers", "Open WebSockets", service.subscribers)
        yield Gauge("mspw_uploads_waiting", "Uploads being read, queued or searched", service.uploads.waiting)
        yield Counter("mspw_uploads_refused", "Uploads turned away with 503", service.uploads.refused)
        yield Counter("mspw_worker_restarts", "Worker processes replaced", service.registry.supervisor.restarts)
