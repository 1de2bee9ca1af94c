"""The published deformable part models, and Chu and Hsu's Tables III to VI."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

import cv2

from app.cli.inputs import list_media, search_file
from app.cli.options import LoadedModels
from app.cli.thresholds import DEFAULT_RECALL
from benchmarks.harness import SHARED, Line, media_of, print_table, scores_where_searched
from detector.classifiers.dpm import Dpm, read_latentsvm, read_mat
from detector.options import SearchOptions
from detector.training.dpm import collect, learn
from detector.training.sources import read_coco
from tracking.pipeline import Footage, warm_up

SEEDS = (0, 1, 2)
# The model, its measuring set, and the set that its thresholds are learnt from.
TARGETS = (("car", "voc-test", "voc-train"), ("inriaperson", "inria-test", "inria-train"))
CROWD = "mot16-02"
PUBLISHED = {
    "DPM": "0.307",
    "csc-DPM": "0.280, 1x, 14.4x",
    "mspw-DPM": "0.241, 1.81x, 24.5x",
    "mspw-DPM (e)": "0.242, 1.96x, 25.4x",
    "mspw-DPM (e+a)": "0.243, 1.91x, 26.9x",
    "mspw-DPM (e+a+b)": "0.202, 2.52x, 34.5x",
}

Variant = tuple[Sequence[Dpm], dict[str, Any]]
"""Models, and the options that they run under."""

_SLIDING = {"search": "sliding"}


@dataclass(frozen=True)
class Trial:
    """One variant on one set: a list of lines for each seed."""

    name: str
    seeds: list[list[Line]]

    def every(self, step: int) -> "Trial":
        return Trial(self.name, [lines[::step] for lines in self.seeds])

    def mean_of(self, key: str) -> float:
        return mean(line[key] for lines in self.seeds for line in lines)

    def scores(self, key: str, labels: Sequence[str | None] = (None,), **options: float) -> list[float]:
        """For each seed, the mean over `labels` that have objects, on the photos that were searched."""
        scored = [[scores_where_searched(self.name, run, label, **options) for label in labels] for run in self.seeds]
        return [mean(each[key] for each in by_label if each["objects"]) for by_label in scored]

    def cell(self) -> str:
        aps = self.scores("ap")
        spread = f" ({min(aps):.3f} to {max(aps):.3f})" if len(aps) > 1 else ""
        return f"{mean(aps):.3f}{spread}, {self.mean_of('cpu_ms'):.1f} ms"

    def speed_up(self, baseline: "Trial") -> str:
        return f"{baseline.mean_of('cpu_ms') / self.mean_of('cpu_ms'):.3g}x"


def published(name: str) -> Dpm:
    return read_mat(SHARED / "dpm" / "voc-release5" / f"{name}_final.mat")


def compare(name: str, variants: dict[str, Variant], seeds: Sequence[int] = SEEDS, step: int = 1) -> dict[str, Trial]:
    """As `mspw detect --no-filter --min-score 0` on every `step`th file. Variants take turns."""
    cv2.setNumThreads(1)
    trials, turns = {key: Trial(name, []) for key in variants}, []
    for key, (models, options) in variants.items():
        warm_up(models, SearchOptions(**options))
        for seed in (0,) if options.get("search") == "sliding" else seeds:
            trials[key].seeds.append(lines := [])
            detector = LoadedModels(
                models, SearchOptions(seed=seed, **options), Footage.VIDEO_UNFILTERED, min_score=0.0
            )
            turns.append((detector, lines, 2 if step == 1 and models[0].is_plain else 1))
    for index, file in enumerate(list_media([media_of(name)])[::step]):
        gc.freeze()  # or a frame would pay for a collection over the results so far
        for detector, lines, period in turns:
            if index % period == 0:
                lines += [each.result.model_dump() for each in search_file(file, detector)]
    return trials


def print_targets() -> None:
    rows, plain_rows = [], []
    for name, measuring, training in TARGETS:
        model = published(name)
        photos = read_coco(SHARED / "data" / training / "labels.json", model.profile.label)
        learnt, _ = learn(model, collect(model, photos), DEFAULT_RECALL)
        settings: dict[str, Variant] = {"derived": ([model], {}), f"learnt on `{training}`": ([learnt], {})}
        if name == "inriaperson":
            settings["derived, `--min-height 120`"] = [model], {"min_height": 120}
        slides = {f"{key} sliding": (models, options | _SLIDING) for key, (models, options) in settings.items()}
        trials = compare(measuring, {**settings, **slides, "plain": ([model.plain()], _SLIDING)})
        for key in settings:
            sliding, particles = trials[f"{key} sliding"], trials[key]
            rows.append(
                [f"`{name}`, `{measuring}`", key, sliding.cell(), particles.cell(), particles.speed_up(sliding)]
            )
        plain, sliding, particles = trials["plain"], trials["derived sliding"].every(2), trials["derived"].every(2)
        cells = [plain.cell(), sliding.cell(), particles.cell()]
        plain_rows.append([f"`{name}`, `{measuring}`", *cells, particles.speed_up(plain)])
    print("\nParticles against the sliding cascade: AP (over the seeds), and CPU a photo")
    print_table(["Model, set", "Thresholds", "Sliding cascade", "Particles", "Ratio"], rows)
    print("\nAgainst the plain DPM, on every second photo, with derived thresholds")
    print_table(["Model, set", "Plain DPM", "Sliding cascade", "Particles", "Ratio"], plain_rows)


def print_voc_tables() -> None:
    models = [read_latentsvm(path) for path in sorted((SHARED / "dpm" / "latentsvm").glob("*.xml"))]
    variants: dict[str, Variant] = {
        "DPM": ([model.plain() for model in models], _SLIDING),
        "csc-DPM": (models, _SLIDING),
        "mspw-DPM": (models, {"early_jump": False, "adaptive": False}),
        "mspw-DPM (e)": (models, {"early_jump": True, "adaptive": False}),
        "mspw-DPM (e+a)": (models, {"early_jump": True, "adaptive": True}),
        "mspw-DPM (e+a+b)": (models, {"early_jump": True, "adaptive": True, "brief": True}),
    }
    trials, labels = compare("voc-test", variants, seeds=(0,), step=2), [model.profile.label for model in models]
    print(f"\nTables III to V: all {len(models)} classes on one pyramid, on every second photo of `voc-test`")
    print_table(
        [
            "Method",
            "Mean AP (III)",
            "Windows",
            "CPU a photo (IV)",
            "Against csc-DPM (IV)",
            "Against DPM (V)",
            "Paper: AP, IV, V",
        ],
        (
            [
                key,
                f"{trial.scores('ap', labels)[0]:.3f}",
                f"{trial.mean_of('windows'):,.0f}",
                f"{trial.mean_of('cpu_ms'):.0f} ms",
                trial.speed_up(trials["csc-DPM"]),
                trial.speed_up(trials["DPM"]),
                PUBLISHED[key],
            ]
            for key, trial in trials.items()
        ),
    )


def print_crowd() -> None:
    rows = []
    for name in "inriaperson", "person":
        models = [published(name)]
        trials = compare(CROWD, {"sliding cascade": (models, _SLIDING), "particles": (models, {})})
        recalls = {
            key: [mean(trial.scores("recall", threshold=at)) for at in (0.5, 0)] for key, trial in trials.items()
        }
        for key, trial in trials.items():
            shares = zip(recalls[key], recalls["sliding cascade"], strict=True)
            cells = [f"{recall:.3f} ({recall / most:.0%})" for recall, most in shares]
            rows.append([f"`{name}`", key, f"{mean(trial.scores('precision')):.3f}", *cells, trial.cell()])
    print(f"\nTable VI: the crowd of `{CROWD}` without the filter. Recall is also given as a share of sliding's")
    print_table(["Model", "Search", "Precision at 0.5", "Recall at 0.5", "Recall at any score", "AP, CPU"], rows)


def main() -> None:
    print_targets()
    print_voc_tables()
    print_crowd()
