"""`face` on `faces-test`, particles against sliding and against OpenCV."""

from statistics import mean

import numpy as np

from benchmarks.harness import Run, cell, ours, peer, print_table, with_profile
from detector.classifiers.haar import Haar

SET, SEEDS = "faces-test", (0, 1, 2)


def grown(run: Run, growth: float) -> Run:
    """With every box scaled about its centre."""

    def grow(box: list[float]) -> list[float]:
        corners = np.reshape(box, (2, 2))
        return (corners.mean(axis=0) + growth * (corners - corners.mean(axis=0))).ravel().tolist()

    lines = [
        {**line, "detections": [{**each, "box": grow(each["box"])} for each in line["detections"]]}
        for line in run.lines
    ]
    return Run(run.name, lines)


def row(name: str, runs: list[Run], particles: list[Run]) -> list[str]:
    windows = mean(line.get("windows", 0) for run in runs for line in run.lines)
    precision, recall = (mean(run.scores[key] for run in runs) for key in ("precision", "recall"))
    ratio = mean(run.cpu_ms for run in runs) / mean(run.cpu_ms for run in particles)
    return [name, f"{windows:,.0f}" if windows else "", cell(*runs), f"{precision:.2f}, {recall:.2f}", f"{ratio:.1f}x"]


def main() -> None:
    face, particles, sliding = Haar.from_opencv(), [], []
    for seed in SEEDS:  # in turn, so that a change in the machine's load falls on both
        particles.append(ours(face, SET, seed=seed))
        sliding.append(ours(face, SET, search="sliding"))
    coarse = ours(with_profile(face, stride=2 * face.profile.stride), SET, search="sliding")
    opencv = peer("opencv-haar", SET)
    runs = {
        "`face`, particles": particles,
        "`face`, sliding, 1 px, 1.2": sliding,
        "`face`, sliding, 2 px, 1.2": [coarse],
        "`opencv-haar`": [opencv],
        # Much of our lead in AP is the size of the boxes, which anyone can change.
        f"`opencv-haar`, boxes grown by {face.growth:g} as ours are": [grown(opencv, face.growth)],
    }
    header = ["Search", "Windows", "AP, CPU", "Precision, recall at 0.5", "CPU over particles'"]
    print_table(header, (row(name, each, particles) for name, each in runs.items()))
    print("\nAP of particles by seed: " + ", ".join(f"{run.ap:.3f}" for run in particles))
