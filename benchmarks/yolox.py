"""The peer `yolox-640` as a plug-in, so that the service itself can carry it. It sees every frame whole."""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.harness import SHARED
from detector.arrays import Floats
from detector.frame import Frame
from detector.seam import Effort, Profile, Resolution, Responses
from detector.search.schedule import Schedule

NAME = "yolox-640"
# The coarsest lattice and the least search that a profile allows: the peer pays next to nothing for ours.
PROFILE = Profile(
    label="person",
    aspect=0.41,
    stride=1,
    scale_step=2,
    inset=(0.5, 0.5),
    threshold=1.0,
    first_level=0,
    level_step=1,
    support=(0.1, 0.1, 0.1),
    schedule=Schedule(stage_count=1),
    budget_share=0.01,
    bandwidth=(0.02, 0.025, 0.03),
    max_iou=0.55,
    max_cover=1.0,
    particles_per_mode=0,
)


class Yolox:
    profile = PROFILE

    def __init__(self) -> None:
        self._detect = runpy.run_path(str(SHARED / "tools" / "peer.py"))["PEERS"][NAME]()

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self._detect, frame)


@dataclass
class _Scan:
    detect: Any
    frame: Frame

    def respond(self, windows: Floats) -> Responses:
        return Responses(*np.zeros((2, len(windows)), np.float32))

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        found = self.detect(cv2.cvtColor(self.frame.rgb, cv2.COLOR_RGB2BGR))
        rows = np.array([[*box, score] for label, score, box in found if label == "person"]).reshape(-1, 5)
        return Resolution(rows[:, :4].copy(), rows[:, 4].copy(), np.ones(0, np.bool_))


def install(folder: Path) -> dict[str, str]:
    """The environment in which a service finds this plug-in."""
    metadata = folder / "yolox_peer-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: yolox-peer\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(f"[mspw.classifiers]\n{NAME} = benchmarks.yolox:Yolox\n")
    return {"PYTHONPATH": f"{folder}:{Path(__file__).parents[1]}"}
