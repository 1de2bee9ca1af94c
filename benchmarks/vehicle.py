"""`vehicle` beside YOLOX-Nano and `person`: `python -m benchmarks.vehicle`."""

from statistics import median

from benchmarks.harness import SHARED, Run, ours, peer, print_table, referee
from detector.catalog import load_model

CLIPS = ("clips/no-people-traffic.flv", "clips/empty-1080p.mp4", "pets-s2l1")
SEEDS = range(3)


def on_cars(runs: list[Run], label: str) -> list[str]:
    """The median of each figure, with the boxes of `label` scored as cars."""
    scores = []
    for run in runs:
        cars = [[box | {"label": "car"} for box in line["detections"] if box["label"] == label] for line in run.lines]
        lines = [line | {"detections": boxes} for line, boxes in zip(run.lines, cars, strict=True)]
        scores.append(referee()(SHARED / "data" / run.name, lines, "car"))
    return [*(f"{median(each[name] for each in scores):.3f}" for name in ("ap", "precision", "recall")), cpu(runs)]


def cpu(runs: list[Run]) -> str:
    return f"{median(run.cpu_ms for run in runs):.2f} ms"


def both(name: str) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {"vehicle": [], "person": []}
    for seed in SEEDS:
        for model, own in runs.items():
            own.append(ours(load_model(model), name, seed=seed))
    return runs


def on_video(name: str) -> list[str]:
    runs = both(name)
    lines = runs["vehicle"][0].lines
    found = [box for line in lines for box in line["detections"] if box["score"] >= 0.5]
    tracks = {box["track_id"] for box in found} - {None}
    return [f"`{name}`", f"{len(found) / len(lines):.2f}", str(len(tracks)), *map(cpu, runs.values())]


def main() -> None:
    runs = both("voc-test")
    rows = [
        ["`vehicle`", *on_cars(runs["vehicle"], "vehicle")],
        ["`yolox-416`", *on_cars([peer("yolox-416", "voc-test")], "car")],
        ["`person`, for its cost", "", "", "", cpu(runs["person"])],
    ]
    print_table(["The cars of `voc-test`", "AP", "Precision at 0.5", "Recall at 0.5", "CPU"], rows)
    print_table(["Video", "Vehicles a frame", "Tracks", "CPU of `vehicle`", "CPU of `person`"], map(on_video, CLIPS))


if __name__ == "__main__":
    main()
