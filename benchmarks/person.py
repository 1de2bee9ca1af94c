"""`person` beside its peers: `python -m benchmarks.person`."""

from statistics import mean

from benchmarks.harness import SHARED, VIDEOS, Run, cell, ours, peer, print_table, referee
from benchmarks.tracks import byte_track, idf1, newcomer_delays
from detector.catalog import load_model

PEERS = {
    "site-cameras": "yolox-1280",
    "site-walkers": "yolox-1280",
    "distant-1080p": "yolox-1280",
    "site-test": "yolo11n",
    "night-street": "yolo11n",
    "caviar-fall": "yolox-640",
    "inria-test": "yolox-416",
}
# The tracker gets the best of these for each figure.
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7)


def videos(mine: dict[str, Run], yolox: dict[str, Run]) -> None:
    fifths = [[byte_track(run, threshold, every=5) for run in yolox.values()] for threshold in THRESHOLDS]
    rows = {
        "`person`": [mine[name] for name in VIDEOS],
        "`yolox-640`": list(yolox.values()),
        "`yolox-640` on every fifth frame, with ByteTrack": max(fifths, key=lambda runs: mean(run.ap for run in runs)),
        "`fastestdet`": [peer("fastestdet", name) for name in VIDEOS],
    }
    print_table(
        ["", *(f"`{name}`" for name in VIDEOS), "Mean"],
        ([title, *map(cell, runs), cell(*runs)] for title, runs in rows.items()),
    )


def false_people(name: str) -> list[str]:
    run = ours(load_model("person"), name)
    count = sum(each["score"] >= 0.5 for line in run.lines for each in line["detections"])
    settled = Run(name, run.lines[len(run.lines) // 2 :])
    return [f"`{name}`", f"{count} in {len(run.lines)} frames, {settled.cpu_ms:.2f} ms once settled"]


def operating_points(run: Run) -> list[str]:
    others = (referee()(SHARED / "data" / run.name, run.lines, threshold=each / 40) for each in range(8, 36))
    best = max((each["recall"] for each in others if each["precision"] >= 0.9), default=0)
    return [f"{each:.2f}" for each in (run.scores["precision"], run.scores["recall"], best)]


def in_time(run: Run) -> str:
    delays = newcomer_delays(run)
    return f"{sum(delay < 0.51 for delay in delays)} of {len(delays)}"


def main() -> None:
    mine, others = {}, {}
    for name in (*VIDEOS, *PEERS):
        pairs = [(ours(load_model("person"), name), peer(PEERS.get(name, "yolox-640"), name)) for _ in range(3)]
        mine[name], others[name] = (sorted(runs, key=lambda run: run.cpu_ms)[1] for runs in zip(*pairs, strict=True))
    videos(mine, {name: others[name] for name in VIDEOS})
    print_table(
        ["Set", "`person`", "Peer", "Its AP, CPU"],
        ([f"`{name}`", cell(mine[name]), f"`{model}`", cell(others[name])] for name, model in PEERS.items()),
    )
    print_table(
        ["Set", "Precision at a score of 0.5", "Recall at that score", "Best recall at a precision of 0.9"],
        ([f"`{name}`", *operating_points(run)] for name, run in mine.items()),
    )
    tracked = max(idf1(byte_track(others["pets-s2l1"], threshold), 0) for threshold in THRESHOLDS)
    rows = [false_people("clips/no-people-traffic.flv"), false_people("clips/empty-1080p.mp4")]
    rows.append(
        ["IDF1 on `pets-s2l1`", f"{idf1(mine['pets-s2l1'], 0.5):.3f}; `yolox-640` with ByteTrack {tracked:.3f}"]
    )
    print_table(["What", "Measured"], rows)
    timely = (*VIDEOS, "distant-1080p")
    print_table(
        ["Newcomers reported within 0.5 s", *(f"`{name}`" for name in timely)],
        (
            [title, *(in_time(runs[name]) for name in timely)]
            for title, runs in (("`person`", mine), ("The peer", others))
        ),
    )


if __name__ == "__main__":
    main()
