"""`plant` on the site sets, and what it adds to the cost of `person`: `python -m benchmarks.plant`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.harness import Run, in_turn, labels_of, ours, print_table, ready, referee
from detector.catalog import load_model
from detector.seam import Classifier
from tracking.pipeline import warm_up

PLANT = {"plant", "dump-truck", "wheel-loader", "excavator", "machinery", "truck", "truck-and-trailer", "semi"}
IGNORED = {"vehicle", "trailer"}
SEEDS = range(3)
VIDEOS = ("site-walkers", "pets-s2l1", "clips/no-people-traffic.flv", "clips/empty-1080p.mp4")


def plant_scores(run: Run, iou: float | None = None) -> dict[str, float]:
    """The referee's, with the set's machines and lorries as one class. None is the set's own IoU."""
    labels = labels_of(run.name)
    names = {category["id"]: category["name"] for category in labels["categories"]}
    labels["categories"] = [{"id": 0, "name": "plant"}]
    labels["annotations"] = [
        each | {"category_id": 0, "iscrowd": each["iscrowd"] or name in IGNORED}
        for each in labels["annotations"]
        if (name := names[each["category_id"]]) in PLANT | IGNORED
    ]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "labels.json").write_text(json.dumps(labels))
        return referee()(Path(folder), run.lines, "plant", iou)


def on_photos(plant: Classifier, name: str, ious: tuple[float, ...]) -> list[list[str]]:
    runs, rows = [ours(plant, name, seed=seed) for seed in SEEDS], []
    for iou in ious:
        scores = [plant_scores(run, iou) for run in runs]
        figures = (f"{median(each[key] for each in scores):.3f}" for key in ("ap", "precision", "recall"))
        rows.append([f"`{name}`", str(scores[0]["objects"]), str(iou), *figures])
    return rows


def on_video(plant: Classifier, name: str) -> list[str]:
    ratios, counts = [], []
    for seed in SEEDS:
        alone = ready(load_model("person"), seed=seed)
        both = replace(alone, classifiers=[*alone.classifiers, plant])
        warm_up(both.classifiers, both.options)
        first, second = in_turn([alone, both], name)
        ratios.append(second.cpu_ms / first.cpu_ms)
        boxes = [box for line in second.lines for box in line["detections"]]
        counts.append(sum(box["label"] == "plant" and box["score"] >= 0.5 for box in boxes) / len(second.lines))
    return [f"`{name}`", f"{median(counts):.2f}", f"{median(ratios):.2f}"]


def main() -> None:
    plant = load_model("plant")
    rows = on_photos(plant, "site-cameras", (0.3, 0.5)) + on_photos(plant, "site-test", (0.5,))
    print_table(["Set", "Objects", "IoU", "AP", "Precision at 0.5", "Recall at 0.5"], rows)
    header = ["Video", "Machines a frame", "CPU of `person` with `plant`, over that of `person`"]
    print_table(header, (on_video(plant, name) for name in VIDEOS))


if __name__ == "__main__":
    main()
