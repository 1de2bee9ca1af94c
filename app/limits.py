"""Every limit on input. The docs state them."""

MIB = 2**20

PHOTO_BYTES = 64 * MIB
PHOTO_PIXELS = 70_000_000
# An upload's `min_height` is at least the square root of its pixels over this.
SIDE_TO_MIN_HEIGHT = 128
VIDEO_PIXELS = 36_000_000
VIDEO_BYTES = 1024 * MIB
JSON_BYTES = 1 * MIB
UPLOADS_WAITING = 32
UPLOAD_BYTES_WAITING = 3 * PHOTO_BYTES
STREAMS = 64
MODELS = 32  # on one stream or upload
SUBSCRIBERS = 512
TOKENS = 256
SESSIONS = 1024
DESTINATIONS = 16
EVENTS_A_PAGE = 1000
HISTORY_DAYS = 32
