"""What a pipeline hands to the one that takes its place. It is plain data, and holds for any frame size."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Track:
    """Where an object was and how it looked. `x` is a fraction of the frame's width; `y` and `size`, of its height."""

    id: int
    label: str
    x: float
    y: float
    size: float
    colours: list[float]


@dataclass(frozen=True)
class PipelineMemory:
    """`perspectives` holds what each label's perspective prior has learnt."""

    next_track_id: int = 1
    tracks: list[Track] = field(default_factory=list)
    perspectives: dict[str, list[float]] = field(default_factory=dict)
