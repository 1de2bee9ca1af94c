"""Notices a picture that no sensor is making: a frozen frame, or a recorder's "no video" card.

A codec repeats a quiet scene between key frames too. But a live sensor's noise gives each key frame other pixels.
"""

from collections import deque

import cv2
import numpy as np

from app.domain.results import Impairment
from app.media.picture import Picture
from app.rules.tamper import CHECK_S, inside_captions, thumbnail
from detector.arrays import Bytes, Floats

STILL_S = 20.0
_MOTION = 16.0  # grey levels, in any pixel of the thumbnail
_PATCH = 13, 13
_TEXTURE = 0.4  # of a patch's pixels vary both across and down; flat parts and plain edges repeat in a live picture too
_LEAST_TEXTURED = 0.002
_REPEATED = 0.01  # of the textured patches; coding a frozen picture again, under a clock, changes nearly all of them
_REPEATED_IF_FLAT = 0.08
_KEYFRAMES_KEPT = 3  # an encoder that holds a bit rate wavers between a few qualities
_LEAST_REPEATS = 2
_LIVE_KEYFRAMES = 6  # in a row, since a change of the encoder's quality changes every patch
_CARD = 0.8  # of the picture has one shade


class StillnessCheck:
    """`verdict` stands until the picture shows a sign of life."""

    def __init__(self, verdict: Impairment | None) -> None:
        self.verdict = verdict
        self._checked_s: float | None = None
        self._still: Floats | None = None
        self._still_since_s = 0.0
        self._keyframe: Picture | None = None
        self._earlier: deque[Bytes] = deque(maxlen=_KEYFRAMES_KEPT)
        self._repeats = 0
        self._new_in_a_row = 0

    def update(self, picture: Picture, time_s: float) -> None:
        if not picture.keyframe or (self._checked_s is not None and time_s - self._checked_s < CHECK_S):
            return
        self._checked_s, small = time_s, inside_captions(thumbnail(picture.frame))
        if self._still is None:
            self._still, self._still_since_s = small, time_s
        if np.abs(small - self._still).max() > _MOTION:
            self.verdict, self._repeats, self._still, self._still_since_s = None, 0, small, time_s
        elif self._has_live_noise(picture.keyframe):
            self.verdict, self._repeats = None, 0
        elif self._repeats >= _LEAST_REPEATS and time_s - self._still_since_s >= STILL_S:
            is_card = (np.abs(small - np.median(small)) <= 1).mean() >= _CARD
            self.verdict = "no_signal" if is_card else "frozen"

    def _has_live_noise(self, keyframe: Picture) -> bool:
        if keyframe is not self._keyframe:
            luma, self._keyframe = inside_captions(keyframe.frame.planes.y).copy(), keyframe
            if earlier := [each for each in self._earlier if each.shape == luma.shape]:
                is_repeat = any(_is_repeat(each, luma) for each in earlier)
                self._repeats += is_repeat
                self._new_in_a_row = 0 if is_repeat else self._new_in_a_row + 1
            self._earlier.appendleft(luma)
        return self._new_in_a_row >= _LIVE_KEYFRAMES


def _is_repeat(before: Bytes, after: Bytes) -> bool:
    """Whether whole patches are the same to the last bit, which noise all but rules out."""
    same = cv2.erode((before == after).view(np.uint8), np.ones(_PATCH, np.uint8))
    if not same.any():
        return False
    varies = np.uint8(255) * (cv2.Sobel(before, cv2.CV_16S, 1, 1, ksize=1) != 0)
    textured = cv2.blur(varies, _PATCH) > 255 * _TEXTURE
    if textured.mean() < _LEAST_TEXTURED:
        return bool(same.mean() >= _REPEATED_IF_FLAT)
    return bool(same[textured].mean() >= _REPEATED)
