"""`vehicle` on pictures that it never saw. Floors sit a little under the measured figures."""

import itertools
import json
from collections import defaultdict

import numpy as np

from app.cli import main
from app.domain.sources import VideoFile
from app.media.video import Video
from detector.catalog import load_model
from detector.frame import Frame
from detector.options import SearchOptions
from tests.app.support.media import scene
from tests.detector.classifiers.test_models import DATA, needs_data
from tracking.pipeline import Footage, Pipeline


@needs_data
def test_it_finds_the_cars_of_voc(capsys):
    assert main(["evaluate", str(DATA / "voc-test"), "--model", "vehicle", "--label", "car"]) == 0
    assert json.loads(capsys.readouterr().out)["ap"] > 0.7


@needs_data
def test_one_stream_follows_cars_and_a_person():
    pipeline = Pipeline([load_model("person"), load_model("vehicle")], SearchOptions(), Footage.VIDEO)
    tracks, beside = defaultdict(list), scene(0, (432, 360))
    with Video(VideoFile(str(DATA / "clips/no-people-traffic.flv"))) as video:
        for picture in itertools.islice(video.pictures(), 250):
            found = pipeline.update(Frame(np.hstack([picture.frame.rgb, beside])), picture.time_s).detections.above(0.5)
            for label, track_id, box in zip(found.labels, found.track_ids, found.boxes_xyxy, strict=True):
                tracks[label, track_id].append(box)
    crossing = [label for (label, _), boxes in tracks.items() if np.ptp(np.array(boxes)[:, 0]) > 200]
    assert set(crossing) == {"vehicle"}
    assert len(crossing) >= 9
    assert max(len(boxes) for (label, _), boxes in tracks.items() if label == "person") > 200
    assert len({track_id for _, track_id in tracks}) == len(tracks)
