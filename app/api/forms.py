"""Reading an upload into memory, within the limits. Nothing touches the disk, which may be full."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from python_multipart.multipart import Field, File, create_form_parser
from starlette.requests import Request

from app import limits
from app.errors import InputError, TooLargeError

IMAGE_FIELD = "image"
PAUSE_LIMIT_S = 10.0
MAX_PARTS = 16


class Part(NamedTuple):
    data: bytes
    file_name: str | None = None


async def read_upload(request: Request, on_bytes: Callable[[int], None]) -> dict[str, Part]:
    """A multipart form's fields. Any other body, whatever type it claims, is taken as the field `image`."""
    content_type, chunks = request.headers.get("content-type", ""), read_chunks(request, limits.PHOTO_BYTES, on_bytes)
    if content_type.lower().startswith("multipart/form-data"):
        return await parse_multipart(content_type, chunks)
    return {IMAGE_FIELD: Part(b"".join([chunk async for chunk in chunks]))}


def image_in(form: dict[str, Part]) -> Part:
    if IMAGE_FIELD not in form or not form[IMAGE_FIELD].data:
        raise InputError(f"no image: send it as the multipart field `{IMAGE_FIELD}`, or as the whole body")
    return form[IMAGE_FIELD]


async def parse_multipart(content_type: str, chunks: AsyncIterator[bytes]) -> dict[str, Part]:
    form: dict[str, Part] = {}

    def keep(part: Field | File) -> None:
        name = (part.field_name or b"").decode(errors="replace")
        if name in form or len(form) >= MAX_PARTS:
            raise InputError(f"send one image, and at most {MAX_PARTS} fields, each once")
        form[name] = _read(part)

    try:
        headers = {"Content-Type": content_type.encode("latin-1")}
        parser = create_form_parser(headers, keep, keep, {"MAX_MEMORY_FILE_SIZE": limits.PHOTO_BYTES})
        async for chunk in chunks:
            parser.write(chunk)
        parser.finalize()
    except InputError:
        raise
    except ValueError:
        raise InputError("the multipart body is malformed, or its Content-Type lacks the right boundary") from None
    return form


def _read(part: Field | File) -> Part:
    if isinstance(part, Field):
        return Part(part.value or b"")
    part.file_object.seek(0)
    return Part(part.file_object.read(), (part.file_name or b"").decode(errors="replace"))


async def read_chunks(
    request: Request, max_bytes: int, on_bytes: Callable[[int], None] = lambda _: None
) -> AsyncIterator[bytes]:
    too_large = TooLargeError(f"the upload is larger than {max_bytes // limits.MIB} MiB")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    size, stream = 0, request.stream()
    while True:
        try:
            async with asyncio.timeout(PAUSE_LIMIT_S):
                chunk = await anext(stream, b"")
        except TimeoutError:
            raise InputError(f"the upload paused for over {PAUSE_LIMIT_S:g} s") from None
        if not chunk:
            return
        size += len(chunk)
        if size > max_bytes:
            raise too_large
        on_bytes(len(chunk))
        yield chunk
