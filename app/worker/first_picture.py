"""One picture from a source that no stream plays yet."""

import time
from itertools import takewhile

from app.media.decoding import UNDECODABLE
from app.media.faults import VideoError
from app.media.video import Video
from app.protocol.messages import TakeFirstPicture
from app.protocol.preview import FirstPicture
from app.worker.preview import base64_jpeg

LIMIT_S = 15.0
NO_KEYFRAME = (
    f"video arrives, but has had no key frame in {LIMIT_S:g} s; set the camera to send one every second or two"
)


def take_first_picture(question: TakeFirstPicture) -> FirstPicture:
    deadline_s = time.monotonic() + LIMIT_S
    with Video(question.source) as video:
        decoder = video.decoder
        decoder.view = question.view
        # Before a camera's first key frame, H.265 decodes to grey.
        awaits_keyframe = not (video.is_recording or decoder.intra_only)
        for packet in takewhile(lambda _: time.monotonic() < deadline_s, video.packets()):
            if awaits_keyframe := awaits_keyframe and not packet.is_keyframe:
                continue
            for picture in decoder.decode(packet):
                frame = picture.frame
                return FirstPicture(width=frame.width, height=frame.height, jpeg=base64_jpeg(frame, question.max_width))
    raise VideoError(NO_KEYFRAME if awaits_keyframe and time.monotonic() >= deadline_s else UNDECODABLE)
