"""Figures from Gualdi, Prati and Cucchiara (2012), to stand beside ours."""

from typing import NamedTuple


class Row(NamedTuple):
    windows: int
    ap: float
    miss_rate: float  # at 1 FPPI
    speed_up: float | None = None

    def __str__(self) -> str:
        speed_up = f", {self.speed_up:.2f}x" if self.speed_up else ""
        return f"{self.windows:,}, {self.miss_rate:.3f}, {self.ap:.3f}{speed_up}"


class Block(NamedTuple):
    """Three rows of Table 3."""

    configuration: str
    sliding: Row
    similar_speed: Row
    similar_accuracy: Row


COVARIANCE = Block("comprehensive", Row(28_682, 0.562, 0.340), Row(8000, 0.685, 0.280), Row(1750, 0.562, 0.380, 3.81))
FPDW = Block("reduced", Row(144_800, 0.825, 0.153), Row(94_100, 0.864, 0.112), Row(21_700, 0.826, 0.147, 2.02))
# The text of section 4.4 has 2.01 for this speed-up.
HOG = Block("reduced", Row(44_249, 0.771, 0.203), Row(39_800, 0.789, 0.201), Row(13_150, 0.771, 0.203, 2.91))
COARSE_HOG = Block("reduced", Row(14_415, 0.699, 0.283), Row(11_559, 0.769, 0.221), Row(5689, 0.699, 0.294, 1.86))
# On CWSi, their photos of construction sites.
SITES = Block("comprehensive", Row(33_260, 0.335, 0.528), Row(17_000, 0.371, 0.508), Row(6000, 0.335, 0.538, 2.55))
FACE = Block("comprehensive", Row(128_740, 0.506, 0.413), Row(30_000, 0.606, 0.364), Row(20_000, 0.506, 0.419, 1.34))

VIDEO_MEANS = ("0.504", "0.505, 1.90x", "0.553 (+9.6%), 1.81x")
"""Table 4, on CWSv: AP and speed-up of sliding, particles, and particles in the filter."""

OVERLAPS = {0.3: (0.723, 0.773), 0.5: (0.562, 0.685), 0.55: (0.452, 0.609), 0.65: (0.208, 0.349)}
"""Figure 9: the AP of sliding and of particles at similar speed, by the overlap threshold."""
