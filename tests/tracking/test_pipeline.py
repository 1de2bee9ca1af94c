"""What the pipeline adds to its filters: one report from several models, and the hand-over of its memory."""

from dataclasses import replace

import numpy as np
import pytest

from detector.frame import Frame
from detector.options import SearchOptions
from tests.support.blobs import PROFILE, Blobs, centres
from tracking.pipeline import Footage, Pipeline

LEFT, RIGHT = (80, 120, 90), (240, 100, 60)


def pipeline_of(*models, mode=Footage.VIDEO):
    return Pipeline(models, SearchOptions(min_height=48), mode)


def ids_from_the_left(pipeline, frame, count=5):
    """The ids of each of `count` frames."""
    reports = [pipeline.update(frame, index / 10).detections.above(0.5) for index in range(count)]
    return [found.track_ids[np.argsort(centres(found)[:, 0])].tolist() for found in reports]


@pytest.mark.parametrize("mode", Footage)
@pytest.mark.parametrize(("label", "count"), [("blob", 2), ("other", 3)])
def test_what_two_models_find_under_one_label_is_reported_once(mode, label, count):
    first, second = Blobs([LEFT, RIGHT]), Blobs([(84, 118, 100)], PROFILE.model_copy(update={"label": label}))
    assert len(pipeline_of(first, second, mode=mode).update(first.frame(), 0).detections.above(0.5)) == count


def test_an_id_holds_while_two_models_take_turns_at_finding_someone():
    first, second, frame = Blobs([]), Blobs([]), Blobs([LEFT]).frame()
    pipeline, ids = pipeline_of(first, second), []
    for index in range(90):
        first.objects, second.objects = [LEFT] * (not 40 <= index < 55), [LEFT] * (10 <= index < 80)
        ids.append(pipeline.update(frame, index / 10).detections.above(0.5).track_ids.tolist())
    assert ids == [[1]] * 90


@pytest.mark.parametrize("models", [1, 2])
def test_whoever_stayed_keeps_their_id_in_another_pipeline_and_a_newcomer_gets_an_unused_one(models):
    blobs = Blobs([LEFT, RIGHT])
    old, new = pipeline_of(*[blobs] * models), pipeline_of(*[blobs] * models)
    gone, stayed = ids_from_the_left(old, blobs.frame())[-1]
    new.resume(old.memory(), away_s=0.5)
    assert new.memory() == old.memory()
    blobs.objects = [(170, 190, 80), (245, 100, 60)]
    for newcomer, known in ids_from_the_left(new, blobs.frame()):
        assert known == stayed
        assert newcomer > max(gone, stayed)


def test_someone_in_other_colours_does_not_inherit_an_id():
    blobs = Blobs([LEFT])
    old, new = pipeline_of(blobs), pipeline_of(blobs)
    ((track_id,),) = ids_from_the_left(old, blobs.frame(), 1)
    new.resume(old.memory())
    in_red = Frame((blobs.frame().rgb * [1, 0.1, 0.1]).astype(np.uint8))
    assert ids_from_the_left(new, in_red)[-1][0] > track_id


def test_ids_survive_a_change_of_frame_size():
    blobs = Blobs([LEFT, RIGHT])
    pipeline, small = pipeline_of(blobs), blobs.frame()
    before = ids_from_the_left(pipeline, small)[-1]
    blobs.objects = [2 * np.array(each) for each in blobs.objects]
    assert ids_from_the_left(pipeline, Frame(small.rgb.repeat(2, 0).repeat(2, 1))) == [before] * 5


def test_the_learnt_perspective_is_handed_over():
    blobs = Blobs([LEFT, RIGHT])
    old, new, fresh = (pipeline_of(blobs) for _ in range(3))
    ids_from_the_left(old, blobs.frame(), 40)
    new.resume(replace(old.memory(), tracks=[]))
    for each in new, fresh:
        each.update(blobs.frame(), 0)
    learnt, handed, unlearnt = (np.array(each.memory().perspectives["blob"]) for each in (old, new, fresh))
    assert np.abs(handed - learnt).sum() < 0.1 * np.abs(unlearnt - learnt).sum()
