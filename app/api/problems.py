"""Every refusal is `{"detail": "one line that names the cause"}`."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.routing import compile_path

from app.errors import (
    ConflictError,
    InputError,
    NotFoundError,
    StaleError,
    StorageError,
    TooLargeError,
    UnavailableError,
)

RETRY_AFTER_S = 1

_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    StaleError: 412,
    TooLargeError: 413,
    InputError: 422,
    UnavailableError: 503,
    StorageError: 507,
    ClientDisconnect: 400,
}


class Problem(BaseModel):
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is refused"},
    "5XX": {"model": Problem, "description": "Busy (503, with Retry-After), or nothing can be saved (507)"},
}


def refusal(status: int, detail: str, extra: Mapping[str, object] | None = None) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(RETRY_AFTER_S)}}.get(status)
    return JSONResponse({"detail": detail.encode(errors="replace").decode(), **(extra or {})}, status, headers)


def status_of(error: Exception) -> int:
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


def explain_errors(api: FastAPI) -> None:
    for kind in _STATUSES:
        api.add_exception_handler(kind, _refuse)
    api.add_exception_handler(RequestValidationError, _refuse_invalid)
    api.add_exception_handler(405, _refuse_method)


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    return refusal(status_of(error), str(error))


async def _refuse_method(request: Request, _: Exception) -> JSONResponse:
    """Starlette's own reply lists the methods of only the first route with that path."""
    paths = request.app.openapi()["paths"]
    methods = next((paths[path] for path in paths if compile_path(path)[0].match(request.scope["path"])), ["get"])
    allowed = ", ".join(sorted(methods)).upper()
    reply = refusal(405, f"this path takes only {allowed}")
    reply.headers["Allow"] = allowed
    return reply


async def _refuse_invalid(_: Request, error: Exception) -> JSONResponse:
    """FastAPI's own reply repeats the input, camera password and all."""
    assert isinstance(error, RequestValidationError)
    return refusal(422, "; ".join(_describe(fault) for fault in error.errors()[:5]))


def _describe(fault: Mapping[str, Any]) -> str:
    if isinstance(fault.get("input"), bytes):
        return "send the body as JSON, with Content-Type: application/json"
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON: {fault['ctx']['error']} at character {fault['loc'][-1]}"
    field = ".".join(str(part)[:64] for part in fault["loc"][1:] or fault["loc"])
    return f"{field}: {fault['msg'].removeprefix('Value error, ')}"
