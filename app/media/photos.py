"""Photos as phones and cameras save them, decoded to upright 8-bit RGB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from app import limits
from app.errors import InputError, TooLargeError
from app.media.picture import Picture

# Pillow knows many more, and hands one of them (EPS) to an interpreter.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "HEIF", "AVIF", "PPM")

# By EXIF orientation. ImageOps.exif_transpose would also rewrite the other tags, and fail on a maker's broken ones.
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = limits.PHOTO_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")


class NotAPhotoError(InputError):
    """The bytes start like none of `FORMATS`."""


def read_photo(file: BinaryIO) -> Picture:
    """Decode a photo, known by its content. Its size is checked first, from the header."""
    with _plain_errors(), Image.open(file, formats=FORMATS) as image:
        if image.width * image.height > limits.PHOTO_PIXELS:
            raise Image.DecompressionBombError
        image.load()
        turn = _TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        rgb = _to_rgb(image)
        pixels = np.array(rgb if turn is None else rgb.transpose(turn))
    return Picture(lambda: pixels)


def picture_of_array(rgb: NDArray[np.generic], index: int = 0, time_s: float = 0.0) -> Picture:
    """A copy, since its owner may draw on it or fill it again."""
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(f"a picture must be RGB bytes of the shape (height, width, 3), not {rgb.dtype} {rgb.shape}")
    pixels = np.array(rgb, np.uint8, order="C")
    return Picture(lambda: pixels, index, time_s)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise NotAPhotoError(f"not an image in a known format ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise TooLargeError(f"the image has more than {limits.PHOTO_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's decoders report damage with a dozen different types
        raise InputError(f"the image is damaged or cut short: {' '.join(str(error).split())}") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return _to_eight_bits(image).convert("RGB")
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey by the bits in use, since 10- and 12-bit cameras save 16-bit files. Pillow would clip it."""
    levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0)
    peak = max(float(levels.max()), 1.0)
    levels *= 255 / (2 ** int(peak).bit_length() - 1)
    return Image.fromarray(levels.round(out=levels).clip(0, 255, out=levels).astype(np.uint8))
