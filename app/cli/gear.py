"""`--gear`: helmets and vests in the results of one file."""

from collections.abc import Iterator

from app.cli.inputs import FileFrame
from app.rules.gear import GearCheck, with_gear, with_gear_at_one_look
from app.rules.objects import Objects
from detector.gear import load_gear_network


def judge_gear(frames: Iterator[FileFrame], *, has_tracks: bool) -> Iterator[FileFrame]:
    """A video that `has_tracks` is judged as a stream is, and anything else as stills."""
    network = load_gear_network()
    objects, check = Objects([]), GearCheck(network)
    for picture, result, video in frames:
        if video and has_tracks:
            moment = objects.update(result.detections, picture.time_s, video.step_s)
            check.update(moment, picture.frame)
            judged = result.model_copy(update={"detections": [with_gear(each, moment) for each in result.detections]})
        else:
            judged = with_gear_at_one_look(result, picture.frame, network)
        yield FileFrame(picture, judged, video)
