"""FFmpeg's errors in plain words. Their own text is never used: it holds the address, password and all."""

import errno

import av.error

from app.domain.sources import REFUSED_LOGIN, LocalCamera, NetworkCamera, Source
from app.errors import InputError


class VideoError(InputError):
    """A camera or a file gives no pictures."""


class LoginError(VideoError):
    """The camera refused the user name and password."""


SILENT = "timed out: the camera is unreachable or sends no video"
CLOSED = "the camera closed the connection"
UNKNOWN_CODEC = "unknown codec: set the source to H.264, H.265 or MJPEG"

_NETWORK_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPForbiddenError: "access denied: this user may not view the camera",
    av.error.HTTPNotFoundError: "no such path on the camera: check the address after the host",
    av.error.HTTPBadRequestError: "no such path on the camera, or it rejects the address (400 Bad Request)",
    av.error.HTTPClientError: "the camera refused the request",
    av.error.HTTPServerError: "the camera reports an internal error, or has too many viewers",
    av.error.ExitError: SILENT,
    TimeoutError: SILENT,
    ConnectionRefusedError: "unreachable: the connection was refused; check the host and port",
    ConnectionError: CLOSED,
    EOFError: CLOSED,
    ValueError: "the address does not answer with a video stream (playlists and still pictures are not played)",
}
_NETWORK_CODES = {
    errno.EHOSTUNREACH: "unreachable: no route to the host",
    errno.ENETUNREACH: "unreachable: the network is down",
    errno.EIO: "unreachable: unknown host name, or a broken connection",
}
_DEVICE_CODES = {
    errno.ENOENT: "unreachable: no such local camera",
    errno.EACCES: "no permission to open the local camera: add this user to the video group",
    errno.EBUSY: "another program is using the local camera",
}


def explain(error: av.error.FFmpegError, source: Source) -> VideoError:
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return LoginError(REFUSED_LOGIN)
    if isinstance(error, av.error.DecoderNotFoundError):
        return VideoError(UNKNOWN_CODEC)
    if isinstance(source, NetworkCamera):
        cause = next((cause for kind, cause in _NETWORK_CAUSES.items() if isinstance(error, kind)), None)
        return VideoError(cause or _NETWORK_CODES.get(error.errno or 0, f"the camera failed: {error.strerror}"))
    if isinstance(source, LocalCamera):
        return VideoError(_DEVICE_CODES.get(error.errno or 0, f"the local camera failed: {error.strerror}"))
    if isinstance(error, ValueError | EOFError):
        return VideoError("not a video in a known format, or damaged (playlists are not played)")
    return VideoError(f"the file cannot be read: {error.strerror}")
