"""The dashboard's files. Their folder is named for their contents, so a browser fetches each once for each release."""

import gzip
import hashlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response

from app.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_PAGE = "index.html"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_FILES = {
    path.name: path.read_bytes()
    for path in sorted((Path(__file__).parents[1] / "web" / "static").iterdir())
    if path.suffix in _TYPES
}
_VERSION = hashlib.sha256(b"".join(_FILES.values())).hexdigest()[:12]


@router.api_route("/", methods=["GET", "HEAD"])
async def read_page(request: Request) -> Response:
    return _reply(request, _page(), _PAGE, "no-store")


@router.get("/static/{version}/{name}")
async def read_file(version: str, name: str, request: Request) -> Response:
    if version != _VERSION or name not in _FILES:
        raise NotFoundError("no such file")
    return _reply(request, _FILES[name], name, "max-age=31536000, immutable")


@cache
def _page() -> bytes:
    """It names every module, or the browser would learn of them one round trip after another."""
    preloads = "".join(f'<link rel="modulepreload" href="/static/{name}">' for name in _FILES if name.endswith(".js"))
    page = _FILES[_PAGE].decode().replace("</head>", f"{preloads}</head>")
    return page.replace('"/static/', f'"/static/{_VERSION}/').encode()


@cache
def _compressed(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)


def _reply(request: Request, content: bytes, name: str, caching: str) -> Response:
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": caching, "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = _compressed(content), "gzip"
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])
