"""The routes, behind their guard."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api import (
    audit,
    dashboard,
    deepstack,
    destinations,
    detect,
    disarm,
    events,
    evidence,
    health,
    incidents,
    report,
    site,
    streams,
    tokens,
)
from app.api.guard import PUBLIC, Guard
from app.api.problems import RESPONSES, explain_errors
from app.service import Service

ROUTERS = [
    *(each.router for each in (detect, deepstack, streams, site, events, incidents, evidence, disarm, destinations)),
    *(each.router for each in (dashboard, report, tokens, audit, health)),
]


def build_api(service: Service) -> FastAPI:
    api: FastAPI = FastAPIOffline(
        title="mspw",
        version=version("mspw"),
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        responses=RESPONSES,
    )
    api.state.service = service
    api.add_middleware(audit.Auditor, database=service.database)
    api.add_middleware(Guard, access=service.access)
    explain_errors(api)
    for router in ROUTERS:
        api.include_router(router)
    _document_guard(api.openapi())
    return api


def _document_guard(document: dict[str, Any]) -> None:
    """FastAPI keeps this document and serves it, but knows nothing of middleware."""
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if not PUBLIC.fullmatch(f"{method.upper()} {path}"):
                operation["security"] = [{"token": []}]
