"""What a search hands on."""

from typing import NamedTuple

from detector.arrays import Floats


class Retained(NamedTuple):
    """The set S of Algorithm 1: the windows that the classifier accepted, and their raw scores."""

    windows: Floats
    scores: Floats
    scored: int  # how many windows the search paid for
    stages: list[Floats]  # the particles of each stage; none for sliding
