import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from app.errors import InputError, TooLargeError
from app.media.photos import read_photo
from tests.app.support.media import encoded, finds_the_person, png_header, scene

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")

COLOUR = Image.fromarray(scene())
GREY = COLOUR.convert("L")
# How a camera that is held each way stores the scene, from the EXIF standard's table of rows and columns.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a[:, ::-1].swapaxes(0, 1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: a[::-1].swapaxes(0, 1),
}


def oriented(orientation, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(STORED[orientation](scene()), format, exif=exif)


def deep(bits):
    return Image.fromarray(np.round(np.array(GREY) / 255 * (2**bits - 1)).astype(np.uint16))


IN_COLOUR = {
    **{f"{format} {n}": oriented(n, format) for format in ("JPEG", "TIFF") for n in STORED},
    **{f"{format} 6": oriented(6, format) for format in ("PNG", "WEBP", "AVIF")},
    **{format: encoded(COLOUR, format) for format in ("BMP", "GIF", "PPM")},
    # The scene saved by libheif as a phone would: stored on its side, with both an irot box and an EXIF tag.
    "HEIC": (Path(__file__).parent / "scene-on-its-side.heic").read_bytes(),
    "progressive": encoded(COLOUR, progressive=True),
    "CMYK JPEG": encoded(COLOUR.convert("CMYK")),
    "CMYK TIFF": encoded(COLOUR.convert("CMYK"), "TIFF"),
    "alpha": encoded(COLOUR.convert("RGBA"), "PNG"),
    "palette": encoded(COLOUR.quantize(), "PNG"),
    "second picture inside": encoded(COLOUR, "MPO", save_all=True, append_images=[GREY]),
    "video appended": encoded(COLOUR) + b"\0\0\0\x18ftypmp42" * 100,
    "broken EXIF": encoded(COLOUR, exif=b"Exif\0\0II*\0\xff\xff\xff\xff"),
}
IN_GREY = {
    "grey": encoded(GREY),
    "grey with alpha": encoded(GREY.convert("LA"), "PNG"),
    "16-bit PNG": encoded(deep(16), "PNG"),
    "16-bit TIFF": encoded(deep(16), "TIFF"),
    "12 bits in 16": encoded(deep(12), "TIFF"),
    "floating point": encoded(Image.fromarray(np.array(GREY, np.float32) / 255), "TIFF"),
}
FORMS = IN_COLOUR | IN_GREY


def pixels(data):
    return read_photo(io.BytesIO(data)).frame.rgb


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_upright_pixels_and_the_same_person(form, server):
    expected = np.array(COLOUR if form in IN_COLOUR else GREY.convert("RGB"), int)
    assert np.abs(pixels(FORMS[form]) - expected).mean() < 3
    result = server.http.post("/v1/detect", content=FORMS[form]).json()
    assert finds_the_person(result)
    assert len(result["detections"]) == 1


def test_transparent_pixels_are_white_whatever_they_hide():
    assert (pixels(encoded(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "PNG")) == 255).all()


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (3000, 1)])
def test_a_sliver_has_nobody_in_it(server, size):
    result = server.http.post("/v1/detect", content=encoded(Image.new("RGB", size), "PNG")).json()
    assert ((result["width"], result["height"]), result["detections"]) == (size, [])


def test_48_megapixels(server):
    assert finds_the_person(server.http.post("/v1/detect", content=encoded(COLOUR.resize((7600, 6334), 2))).json())


@pytest.mark.parametrize("side", [8400, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    with pytest.raises(TooLargeError, match="70 megapixels"):
        pixels(png_header(side, side))


def test_postscript_is_never_run():
    with pytest.raises(InputError, match="not an image"):
        pixels(encoded(COLOUR, "EPS"))


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS)), st.integers(0, 400), st.binary(min_size=1, max_size=4), st.floats(0.5, 2))
def test_a_damaged_photo_is_decoded_or_refused_in_plain_words(form, position, noise, kept):
    data = FORMS[form]
    damaged = (data[:position] + noise + data[position + len(noise) :])[: round(kept * len(data))]
    with suppress(InputError):
        rgb = pixels(damaged)
        assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)
