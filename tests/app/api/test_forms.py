import asyncio
from contextlib import suppress

import httpx
from hypothesis import given
from hypothesis import strategies as st

from app.api.forms import Part, parse_multipart
from app.errors import InputError

CONTENT_TYPE = "multipart/form-data; boundary=edge-of-a-part"
TRICKY = st.lists(st.sampled_from([b"\r\n", b"--", b"--edge-of-a-par", b"\0"]) | st.binary(max_size=8)).map(b"".join)


def body_of(image):
    parts = {"files": {"image": ("gate é.jpg", image)}, "data": {"key": "value"}}
    return httpx.Request("POST", "/", headers={"Content-Type": CONTENT_TYPE}, **parts).read()


def parse(body, chunk_size):
    async def chunks():
        for start in range(0, len(body), chunk_size):
            yield body[start : start + chunk_size]

    return asyncio.run(parse_multipart(CONTENT_TYPE, chunks()))


@given(TRICKY, st.integers(1, 300))
def test_any_bytes_in_any_pieces_come_through(image, chunk_size):
    assert parse(body_of(image), chunk_size) == {"key": Part(b"value"), "image": Part(image, "gate é.jpg")}


@given(st.integers(0, 220), st.integers(0, 10), st.binary(max_size=5))
def test_a_mangled_form_is_parsed_or_refused_in_plain_words(position, removed, added):
    body = body_of(b"pixels")
    with suppress(InputError):
        form = parse(body[:position] + added + body[position + removed :], 64)
        assert all(isinstance(part.data, bytes) for part in form.values())
