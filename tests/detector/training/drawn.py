"""A small set of drawn wagons, in the YOLO layout."""

import cv2
import numpy as np


def wagon_photo(rng):
    """A dark body on two white wheels over a blotchy ground, and its box."""
    rgb = cv2.resize(rng.integers(70, 220, (9, 12, 3), np.uint8), (256, 192), interpolation=cv2.INTER_CUBIC)
    width = int(rng.integers(56, 110))
    height = width // 2
    left, top = int(rng.integers(0, 256 - width)), int(rng.integers(0, 192 - height))
    cv2.rectangle(rgb, (left, top), (left + width, top + height), (20, 20, 60), -1)
    for share in (0.25, 0.75):
        cv2.circle(rgb, (left + int(share * width), top + int(0.7 * height)), height // 4, (255, 255, 255), -1)
    return rgb, (left, top, left + width, top + height)


def write_wagons(folder, count):
    rng = np.random.default_rng(0)
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    (folder / "classes.txt").write_text("crane\nwagon\n")
    for index in range(count):
        rgb, (x1, y1, x2, y2) = wagon_photo(rng)
        cv2.imwrite(str(folder / f"images/{index}.jpg"), rgb[..., ::-1])
        line = f"1 {(x1 + x2) / 512} {(y1 + y2) / 384} {(x2 - x1) / 256} {(y2 - y1) / 192}\n"
        (folder / f"labels/{index}.txt").write_text(line)
    return folder
