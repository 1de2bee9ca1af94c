"""How Algorithm 1 changes from stage to stage (Gualdi et al., section 4.3)."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field


class Stage(NamedTuple):
    count: int  # type: ignore[assignment]  # N_i
    exponent: float  # λ_i
    narrowing: float  # the kernels' standard deviations, as a multiple of the region of support
    adaptation: float  # α_i


class Schedule(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Each quantity is its first value times exp(rate * (i - 1)). The defaults are the comprehensive configuration."""

    stage_count: int | None = Field(default=5, ge=1, le=32, description="m; None runs until a stage would be empty")
    count_rate: float = Field(default=-0.44, ge=-5, lt=0, description="-γ of N_i")
    exponent: float = Field(default=0.1, gt=0, description="λ_1")
    exponent_rate: float = Field(default=1.0, ge=-5, le=5)
    variance_rate: float = Field(default=-0.66, ge=-5, le=0, description="of Σ_i")
    adaptation: float = Field(default=1.0, gt=0, le=1, description="α_1")
    adaptation_rate: float = Field(default=0.0, ge=-5, le=0)
    draws_per_response: float | None = Field(
        default=None, gt=0, description="N_i+1 is at most this times Σ_j R(μ_j)^λ_i"
    )

    early_jump: bool = Field(default=False, description="stop after a stage in which no R reaches `jump_below`")
    jump_below: float = Field(default=0.25, gt=0, le=1)
    adaptive: bool = Field(default=False, description="particles on an object found in an earlier stage weigh nothing")
    converge: bool = Field(default=False, description="stop once the entropy of p_i moves by less than `tolerance`")
    tolerance: float = Field(default=0.15, gt=0, description="in nats")

    def stages(self, budget: int) -> list[Stage]:
        """The stages that together draw at most `budget` windows."""
        ratio = math.exp(self.count_rate)
        first = budget * (1 - ratio) / (1 - ratio**self.stage_count if self.stage_count else 1)
        stages: list[Stage] = []
        while (i := len(stages)) != self.stage_count and (count := int(first * ratio**i)):
            stages.append(
                Stage(
                    count,
                    self.exponent * math.exp(self.exponent_rate * i),
                    math.exp(self.variance_rate * i / 2),
                    self.adaptation * math.exp(self.adaptation_rate * i),
                )
            )
        return stages


COMPREHENSIVE = Schedule()
REDUCED = Schedule(stage_count=None, count_rate=-math.log(2), exponent=1.0, exponent_rate=0.0, variance_rate=0.0)
