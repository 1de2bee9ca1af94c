"""The library's calls."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from app.domain.results import DEFAULT_MIN_SCORE
from app.domain.sources import VideoFile, parse_source
from app.errors import InputError
from app.media.files import naming
from app.media.photos import picture_of_array, read_photo
from app.media.picture import Picture
from app.media.searching import Searcher
from app.media.video import Video
from detector.catalog import DEFAULT_MODEL, load_models
from detector.options import SearchOptions
from mspw.results import Result
from tracking.pipeline import Footage, Pipeline

StrPath = str | os.PathLike[str]


class Detector:
    """Threads may share one. Each call keeps its own state, so the same input always gives the same result.

    `model` is an installed model's name or a model file, or several of those. `min_score` only trims the results.
    `min_height` is the smallest object to search for, in pixels. `threads` work on each picture.
    """

    def __init__(
        self,
        model: StrPath | Sequence[StrPath] = DEFAULT_MODEL,
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        min_height: int | None = None,
        threads: int = 1,
    ) -> None:
        names = dict.fromkeys(os.fspath(each) for each in ([model] if isinstance(model, str | os.PathLike) else model))
        if not (names and 0 <= min_score <= 1 and threads >= 1):
            raise InputError("give at least one model, a min_score from 0 to 1, and at least one thread")
        self._classifiers = [classifier for name in names for classifier in load_models(name, threads)]
        self._options, self._min_score = SearchOptions(min_height=min_height), min_score

    def detect(self, image: StrPath | ArrayLike) -> Result:
        """Search a photo's file, or RGB bytes of the shape (height, width, 3)."""
        if isinstance(image, str | os.PathLike):
            with naming(Path(image)), Path(image).open("rb") as file:
                picture = read_photo(file)
        else:
            picture = picture_of_array(np.asarray(image))
        return next(self._search([picture], Footage.STILL))

    def track(self, source: StrPath | Iterable[ArrayLike], *, fps: float = 10) -> Iterator[Result]:
        """Follow objects through a video's file, a camera's address, or RGB frames that come `fps` to the second."""
        if isinstance(source, str | os.PathLike):
            return self._search(_pictures_of(source), Footage.VIDEO)
        if not fps > 0:
            raise InputError("fps must be above 0")
        pictures = (picture_of_array(np.asarray(rgb), index, index / fps) for index, rgb in enumerate(source))
        return self._search(pictures, Footage.VIDEO)

    def _search(self, pictures: Iterable[Picture], footage: Footage) -> Iterator[Result]:
        searcher = Searcher("", Pipeline(self._classifiers, self._options, footage), self._min_score)
        for picture in pictures:
            found = searcher.find(picture)
            picture.frame.shed_features()
            yield Result._of(picture, found, self._min_score)


def _pictures_of(source: StrPath) -> Iterator[Picture]:
    parsed = parse_source(source) if isinstance(source, str) else VideoFile(os.fspath(source))
    with Video(parsed) as video:
        yield from video.pictures()
