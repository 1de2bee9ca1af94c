"""What a user may choose about a search."""

from dataclasses import dataclass
from typing import Literal, get_args

Search = Literal["particles", "sliding"]

MIN_BUDGET, MAX_BUDGET = 16, 1_000_000
MIN_HEIGHT, MAX_HEIGHT = 12, 100_000
MAX_DETECT_EVERY = 30


@dataclass(frozen=True)
class SearchOptions:
    """`budget` is the most particle windows a frame may cost. None leaves a value to the model."""

    search: Search = "particles"
    budget: int | None = None
    min_height: float | None = None
    seed: int = 0
    early_jump: bool | None = None
    adaptive: bool | None = None
    converge: bool | None = None
    brief: bool = False
    detect_every: int = 1  # frames of filtered video; the colour tracker takes those between

    @property
    def switches(self) -> dict[str, bool]:
        """The fields of a model's `Schedule` that are overruled."""
        switches = {"early_jump": self.early_jump, "adaptive": self.adaptive, "converge": self.converge}
        return {name: is_on for name, is_on in switches.items() if is_on is not None}

    def __post_init__(self) -> None:
        if self.search not in get_args(Search):
            raise ValueError(f"search must be particles or sliding, not {self.search!r}")
        if self.budget is not None and not MIN_BUDGET <= self.budget <= MAX_BUDGET:
            raise ValueError(f"budget must be from {MIN_BUDGET} to {MAX_BUDGET:,} windows, not {self.budget}")
        if self.budget is not None and self.search == "sliding":
            raise ValueError("a budget applies to the particle search only: sliding scores every window")
        if any(self.switches.values()) and self.search == "sliding":
            raise ValueError("early jump, adaptive generation and convergence apply to the particle search only")
        if self.min_height is not None and not MIN_HEIGHT <= self.min_height <= MAX_HEIGHT:
            raise ValueError(f"min height must be from {MIN_HEIGHT} to {MAX_HEIGHT:,} px, not {self.min_height}")
        if not 1 <= self.detect_every <= MAX_DETECT_EVERY:
            raise ValueError(f"detect every 1 to {MAX_DETECT_EVERY} frames, not {self.detect_every}")
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, not {self.seed}")
