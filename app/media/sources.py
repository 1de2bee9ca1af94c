"""Opens a camera or a video file with FFmpeg, which may use only the protocols and formats that it needs."""

from contextlib import suppress

import av
from av.container import InputContainer

from app import limits
from app.domain.sources import LocalCamera, Source, VideoFile

TIMEOUT_S = 4.0

# Containers that hold their own video. Playlists (hls, dash, concat, sdp) could point anywhere.
_CONTAINERS = "mov,matroska,avi,flv,live_flv,mpegts,mpeg,asf,ogg,mxf,nut,dhav,ivf,yuv4mpegpipe,mpjpeg"
_BARE_STREAMS = "h264,hevc,mjpeg,m4v,mpegvideo,obu"
_FILE = {"protocol_whitelist": "file", "format_whitelist": f"{_CONTAINERS},{_BARE_STREAMS},jpeg_pipe"}
# Cameras sign their own certificates.
_LIVE = {"analyzeduration": "1", "tls_verify": "0", "timeout": str(int(TIMEOUT_S * 1e6))}
_HTTP = _LIVE | {"protocol_whitelist": "http,https,tcp,tls", "format_whitelist": f"{_CONTAINERS},{_BARE_STREAMS}"}
_RTSP = _LIVE | {
    "protocol_whitelist": "rtp,udp,tcp,tls",
    "rtsp_flags": "prefer_tcp",
    # Without a queue, as by default over TCP, FFmpeg passes over the packets that a camera or a relay has dropped.
    "reorder_queue_size": "10",
    "allowed_media_types": "video",
    "buffer_size": str(4 * limits.MIB),
}


def open_source(source: Source) -> InputContainer:
    if isinstance(source, VideoFile):
        return _open_url(f"file:{source.locate()}", None, _FILE, None)
    if isinstance(source, LocalCamera):
        return _open_url(source.device, "v4l2", {}, TIMEOUT_S)
    container, options = ("rtsp", _RTSP) if source.scheme.startswith("rtsp") else (None, _HTTP)
    *other_readings, last_reading = source.urls()
    for url in other_readings:
        with suppress(av.error.HTTPUnauthorizedError):
            return _open_url(url, container, options, TIMEOUT_S)
    return _open_url(last_reading, container, options, TIMEOUT_S)


def _open_url(url: str, container: str | None, options: dict[str, str], timeout_s: float | None) -> InputContainer:
    options = options | {"max_pixels": str(limits.VIDEO_PIXELS), "threads": "1"}
    return av.open(url, "r", format=container, options=options, timeout=timeout_s, metadata_errors="replace")
