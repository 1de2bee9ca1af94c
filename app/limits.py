"""Every limit on input. docs/api.md states them."""

MIB = 2**20

PHOTO_BYTES = 64 * MIB
PHOTO_PIXELS = 70_000_000
# An upload's `min_height` is at least the square root of its pixels over this.
SIDE_TO_MIN_HEIGHT = 128
VIDEO_PIXELS = 36_000_000
JSON_BYTES = 1 * MIB
UPLOADS_WAITING = 32
UPLOAD_BYTES_WAITING = 3 * PHOTO_BYTES
STREAMS = 64
SUBSCRIBERS = 512
TOKENS = 256
SESSIONS = 1024
