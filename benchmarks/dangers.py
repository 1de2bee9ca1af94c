"""`person_down` on real videos, and `near_plant` on composites: `python -m benchmarks.dangers falls|plant [PHOTO]`.

A composite is seen by a pinhole camera, so every distance on its ground is known. A person cut from `pets-s2l1` walks
past a machine. With PHOTO, which is cropped to one machine, the `plant` model must find it. Without, it is drawn and
its box is given.
"""

import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

import cv2
import numpy as np

from app.domain.checkpoint import Checkpoint, EngineMemory
from app.domain.events import EventDetails, EventType
from app.domain.results import PERSON, Detection
from app.domain.shapes import PLANT
from app.domain.site import SiteSettings
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.media.searching import Searcher
from app.media.video import Video
from app.rules.engine import Engine
from app.worker.analysis import Analysis
from benchmarks.harness import labels_of, media_of, print_table
from benchmarks.scenes import frames_of
from detector.arrays import Bytes
from detector.catalog import DEFAULT_MODEL, load_model
from detector.frame import Frame
from detector.gear import load_gear_network
from tracking.pipeline import Footage, Pipeline

EVERYWHERE = {"name": "all", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}
START, SITE = datetime(2030, 5, 17, tzinfo=UTC), SiteSettings()
FALL = "caviar-fall"
NO_FALLS = (
    *("pets-s2l1", "site-walkers", "distant-1080p", "tud-campus", "mot16-02", "mot16-11"),
    *("clips/worker-zone.mp4", "clips/empty-1080p.mp4", "clips/no-people-traffic.flv"),
)
WAITS_S, HELD_S = (2, 5, 10, 30), 35

WIDTH, HEIGHT, FPS = 768, 432, 7
LIMIT_M, MACHINE_M = 3.0, (4.0, 2.5, 2.6)  # its length, depth and height
WITHIN_M, BEYOND_M = (1.0, 2.5), (6.5,)

_model = cache(load_model)


def raised_on(name: str, model: str = DEFAULT_MODEL, held_s: float = 0, **shapes: object) -> Iterator[EventDetails]:
    """As a stream's worker does, at up to 10 frames a second. The last frame is then held."""
    spec = StreamSpec(name="a", source="a", models=[model], **shapes)
    analysis = Analysis(spec, lambda: SITE, Checkpoint())
    analysis.configure(spec, START)
    analysis.use_models([load_model(model)])
    analysed = (analysis.analyse(each, START + timedelta(seconds=each.time_s)) for each in _pictures(name, held_s))
    return (event for each in analysed if each.raised for event in each.raised.events)


def _pictures(name: str, held_s: float) -> Iterator[Picture]:
    with Video(VideoFile(str(media_of(name)))) as video:
        for _, (picture, *_) in itertools.groupby(video.pictures(), lambda each: int(each.time_s * 10 + 0.01)):
            yield picture
        for step in range(1, round(10 * held_s) + 1):
            yield Picture(lambda: picture.frame.planes, picture.index + step, picture.time_s + step / 10)


def falls(name: str, held_s: float) -> list[int]:
    """How often `person_down` is raised, for each of `WAITS_S`."""
    zones = [EVERYWHERE | {"name": str(wait_s), "down_s": wait_s} for wait_s in WAITS_S]
    down = [each.zone for each in raised_on(name, held_s=held_s, zones=zones) if each.type is EventType.PERSON_DOWN]
    return [down.count(str(wait_s)) for wait_s in WAITS_S]


@dataclass(frozen=True)
class Camera:
    """It is aimed at the middle of the machine's near side, where x and z are 0."""

    view_degrees: float
    height_m: float
    range_m: float

    def pixel(self, x: float, z: float, up: float = 0) -> tuple[float, float]:
        focal, pitch = (
            WIDTH / 2 / math.tan(math.radians(self.view_degrees) / 2),
            math.atan2(self.height_m, self.range_m),
        )
        away, below = self.range_m + z, self.height_m - up
        depth, down = away * math.cos(pitch) + below * math.sin(pitch), below * math.cos(pitch) - away * math.sin(pitch)
        return WIDTH / 2 + focal * x / depth, HEIGHT / 2 + focal * down / depth


CAMERAS = Camera(40, 7, 28), Camera(55, 8, 19), Camera(80, 6, 15)


@cache
def _walker() -> tuple[Bytes, list[tuple[Bytes, Bytes]]]:
    """A patch of empty road, and 14 successive cut-outs of one person, with their masks."""
    labels = labels_of("pets-s2l1")
    frame_of = {image["id"]: image["frame"] for image in labels["images"]}
    frames = [frame.rgb.copy() for frame in itertools.islice(frames_of("pets-s2l1"), 100)]
    empty = np.median(frames[::7], axis=0).astype(np.uint8)
    first = sorted(
        (each for each in labels["annotations"] if frame_of[each["image_id"]] < 14), key=lambda a: a["image_id"]
    )
    track, cut_outs = max(first, key=lambda each: each["bbox"][3])["track_id"], []
    for each in (each for each in first if each["track_id"] == track):
        x, y, width, height = map(round, each["bbox"])
        part = np.s_[y : y + height, x : x + width]
        pixels = frames[frame_of[each["image_id"]]][part]
        cut_outs.append((pixels, (cv2.absdiff(pixels, empty[part]).max(axis=2) > 30).astype(np.uint8)))
    return cv2.resize(empty[230:330, 480:680], (WIDTH, HEIGHT)), cut_outs


def composite(
    camera: Camera, path: Iterable[tuple[float, float]], works: bool, photo: Bytes | None
) -> Iterator[tuple[Frame, Detection]]:
    """A machine that works keeps its place, while its top swings as in slewing."""
    (ground, cut_outs), rng, (length, depth, height) = _walker(), np.random.default_rng(0), MACHINE_M
    corners = [camera.pixel(*each) for each in itertools.product((-length / 2, length / 2), (0, depth), (0, height))]
    x1, y1, x2, y2 = (round(each) for each in (*np.min(corners, axis=0), *np.max(corners, axis=0)))
    panels = (rng.uniform(0.3, 1, (5, 8, 1)) * (240, 180, 30)).astype(np.uint8)
    surface = cv2.resize(panels if photo is None else photo, (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA)
    for index, (x, z) in enumerate(path):
        canvas, (foot_x, foot_y) = ground.copy(), camera.pixel(x, z)
        pixels, mask = cut_outs[index % len(cut_outs)]
        zoom = (foot_y - camera.pixel(x, z, 1.7)[1]) / len(pixels)
        place = np.array([[zoom, 0, foot_x - zoom * pixels.shape[1] / 2], [0, zoom, foot_y - zoom * len(pixels)]])
        person, shown = (cv2.warpAffine(each, place, (WIDTH, HEIGHT)) for each in (pixels, mask))
        lean = 0.3 * math.sin(index / FPS) * works
        swing = np.array([[1, -lean, lean * len(surface)], [0, 1, 0]])
        canvas[y1:y2, x1:x2] = cv2.warpAffine(surface, swing, surface.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        shown[y1:y2, x1:x2] &= z < depth
        cv2.copyTo(person, shown, canvas)
        yield Frame(canvas), Detection(label=PLANT, score=0.9, box=(x1, y1, x2, y2), track_id=10**6)


def passes(gap_m: float) -> dict[str, list[tuple[float, float]]]:
    """Straight walks at 1.4 m/s that come no nearer to the machine than `gap_m`."""
    steps, (length, depth, _) = np.arange(-5, 5, 1.4 / FPS), MACHINE_M
    return {
        "in front": [(step, -gap_m) for step in steps],
        "behind": [(step, depth + gap_m) for step in steps],
        "beside": [(length / 2 + gap_m, step + depth / 2) for step in steps],
    }


def judge_pass(
    camera: Camera, path: list[tuple[float, float]], works: bool, photo: Bytes | None = None
) -> tuple[bool, bool]:
    """Whether the person was found, and whether `near_plant` was raised. The camera has seen nobody before."""
    spec = StreamSpec(name="a", source="a", zones=[EVERYWHERE | {"near_plant_m": LIMIT_M}])
    engine = Engine(spec, lambda: SITE, load_gear_network(), EngineMemory())
    models = [_model(DEFAULT_MODEL)] + [_model(PLANT)] * (photo is not None)
    searcher = Searcher("a", Pipeline(models, spec.search_options(), Footage.VIDEO))
    kinds = set()
    for index, (frame, machine) in enumerate(composite(camera, path, works, photo)):
        findings, found, _ = searcher.find(Picture(lambda frame=frame: frame.planes, index, index / FPS))
        found += [machine] * (photo is None)
        verdict = engine.observe(frame, found, index / FPS, START, None, findings.surroundings[PERSON])
        kinds |= {each.type for each in verdict.events}
    return EventType.ZONE_ENTERED in kinds, EventType.NEAR_PLANT in kinds


def _cell(camera: Camera, gaps_m: Iterable[float], works: bool, photo: Bytes | None) -> str:
    results = [judge_pass(camera, path, works, photo) for gap_m in gaps_m for path in passes(gap_m).values()]
    return f"{sum(raised for _, raised in results)} of {len(results)} ({sum(found for found, _ in results)} seen)"


def main() -> None:
    cv2.setNumThreads(1)
    if sys.argv[1:] == ["falls"]:
        rows = ([name, *falls(name, HELD_S if name == FALL else 0)] for name in (FALL, *NO_FALLS))
        print_table(["Video", *(f"`down_s` {each}" for each in WAITS_S)], rows)
    else:
        photo = cv2.cvtColor(cv2.imread(sys.argv[2]), cv2.COLOR_BGR2RGB) if sys.argv[2:] else None
        cases = (WITHIN_M, True), (BEYOND_M, True), (WITHIN_M[:1], False)
        rows = ([camera, *(_cell(camera, *case, photo) for case in cases)] for camera in CAMERAS)
        print_table(["Camera", "Raised within the limit", "Beyond twice the limit", "Beside a parked machine"], rows)


if __name__ == "__main__":
    main()
