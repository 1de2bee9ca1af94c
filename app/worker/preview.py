"""Makes a stream's preview, when one is asked for."""

import base64

import numpy as np

from app.media.drawing import encode_jpeg
from app.media.picture import shrunk
from app.protocol.preview import Ellipse, Preview
from app.worker.analysis import AnalysedPicture
from detector.arrays import Floats
from detector.frame import Frame
from detector.modes import Modes

MOST_PARTICLES = 1500


def preview_of(analysed: AnalysedPicture, max_width: int, with_search: bool) -> Preview:
    picture, found, result, _ = analysed
    jpeg = base64_jpeg(picture.frame, max_width)
    if not with_search:
        return Preview(result=result, jpeg=jpeg)
    stride = 1 + sum(map(len, found.stages)) // MOST_PARTICLES
    stages = [_particles(stage[::stride]) for stage in found.stages]
    return Preview(result=result, jpeg=jpeg, stages=stages, posterior=_ellipses(found.posterior))


def base64_jpeg(frame: Frame, max_width: int) -> str:
    return base64.b64encode(encode_jpeg(shrunk(frame, max_width).rgb)).decode()


def _particles(windows: Floats) -> list[tuple[int, int, int]]:
    rounded = np.column_stack([windows[:, :2], np.exp(windows[:, 2])]).round().astype(int)
    return [(x, y, size) for x, y, size in rounded.tolist()]


def _ellipses(modes: Modes) -> list[Ellipse]:
    variances, axes = np.linalg.eigh(modes.covariances[:, :2, :2])
    radii, angles = np.sqrt(np.maximum(variances, 0)), np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
    columns = (values.round(2).tolist() for values in (modes.means[:, :2], radii, angles, modes.scores))
    return [Ellipse(centre=c, radii=r, angle=a, score=s) for c, r, a, s in zip(*columns, strict=True)]
