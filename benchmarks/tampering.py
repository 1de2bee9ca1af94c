"""Real videos, tampered with after 2.5 s in software: `python -m benchmarks.tampering`. Nobody is masked out."""

from collections.abc import Callable

import cv2
import numpy as np

from app.domain.sources import VideoFile
from app.media.picture import shrunk
from app.media.video import Video
from app.rules.tamper import CHECK_S, TamperCheck
from benchmarks.harness import media_of, print_table
from detector.arrays import Bytes
from detector.frame import Frame

VIDEOS = "pets-s2l1", "caviar-fall", "mot16-02", "clips/worker-zone.mp4", "clips/no-people-traffic.flv", "mot16-11"
UNTOUCHED, LENGTH = 5, 40  # checks
# Each takes a picture, and how far through the video it is.
EFFECTS: dict[str, Callable[[Bytes, float], np.ndarray]] = {
    "Untouched": lambda rgb, _: rgb,
    "Dusk": lambda rgb, progress: rgb * 0.05**progress,
    "Lights cut to a fifth": lambda rgb, _: rgb * 0.2,
    "Covered": lambda rgb, _: 0.5 * cv2.blur(rgb, (151, 151)),
    "Knocked by 5%": lambda rgb, _: np.roll(rgb, np.array(rgb.shape[:2]) // 20, (0, 1)),
}


def views(name: str) -> list[Bytes]:
    """One for each check. A short video plays there and back."""
    kept = []
    with Video(VideoFile(str(media_of(name)))) as video:
        for picture in video.pictures():
            if picture.time_s >= len(kept) * CHECK_S:
                kept.append(shrunk(picture.frame, 400).rgb)
            if len(kept) == LENGTH:
                break
    return ((kept + kept[::-1]) * LENGTH)[:LENGTH]


def raised(pictures: list[Bytes], effect: Callable[[Bytes, float], np.ndarray]) -> str:
    check, rng, reasons = TamperCheck(), np.random.default_rng(0), []
    for index, rgb in enumerate(pictures):
        spoilt = (rgb if index < UNTOUCHED else effect(rgb, index / LENGTH)) + rng.normal(0, 3, (*rgb.shape[:2], 1))
        incidents = check.update(Frame(spoilt.clip(0, 255).astype(np.uint8)), [], index * CHECK_S)
        reasons += [incident.reason or "restored" for incident in incidents]
    return ", ".join(reasons) or "nothing"


if __name__ == "__main__":
    cv2.setNumThreads(1)
    played = ((name, views(name)) for name in VIDEOS)
    rows = ([f"`{name}`", *(raised(pictures, effect) for effect in EFFECTS.values())] for name, pictures in played)
    print_table(["Video", *EFFECTS], rows)
