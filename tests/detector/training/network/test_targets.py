import numpy as np
import pytest

from detector.arrays import Floats
from detector.training.network.mosaic import Batch
from detector.training.network.targets import BACKGROUND, NEAR, UNKNOWN, Targets, assign
from detector.training.network.views import Labels
from detector.training.sources import as_boxes

PERSON, ELSEWHERE, ALL = [16, 16, 48, 96], [80, 16, 112, 96], [0, 0, 128, 128]


def cells_saying(box: list[int]) -> Floats:
    """16 x 16 cells that all report `box`."""
    y, x = np.mgrid[4:128:8, 4:128:8]
    return np.stack([0 * x, x - box[0], y - box[1], box[2] - x, box[3] - y], axis=-1)[None].astype(np.float32)


def targets_for(cells: Floats, *, complete: bool = True, **boxes: list[list[int]]) -> Targets:
    labels = Labels(*(as_boxes(boxes.get(kind, [])) for kind in ("objects", "regions", "giants")))
    return assign(cells, Batch(np.zeros((1, 128, 128, 3), np.uint8), [labels], np.full((1, 16, 16), complete), []))


def test_an_empty_canvas_is_background() -> None:
    targets = targets_for(cells_saying(PERSON))
    assert not targets.quality.any()
    assert (targets.kind == BACKGROUND).all()


def test_the_wanted_score_is_the_iou_and_the_wanted_box_the_persons() -> None:
    targets = targets_for(cells_saying([16, 16, 48, 116]), objects=[PERSON])
    assigned = targets.quality > 0
    assert assigned.sum() == 8
    assert targets.quality.max() == pytest.approx(0.8)
    assert np.array_equal(targets.distances[assigned], cells_saying(PERSON)[assigned][:, 1:])


def test_a_person_between_cell_centres_still_gets_cells() -> None:
    assert targets_for(cells_saying(PERSON), objects=[[21, 16, 27, 48]]).quality.any()


@pytest.mark.parametrize(
    ("labels", "complete", "kind"),
    [
        ({"objects": [ELSEWHERE]}, True, BACKGROUND),
        ({"objects": [ELSEWHERE]}, False, UNKNOWN),
        ({"objects": [PERSON]}, False, NEAR),
        ({"regions": [ALL]}, True, UNKNOWN),
        ({"giants": [ALL]}, True, BACKGROUND),
        ({"giants": [PERSON]}, True, UNKNOWN),
    ],
    ids=["nobody", "maybe a bystander", "on a person", "in a crowd", "part of a giant", "a whole giant"],
)
def test_a_box_is_punished_only_where_it_is_wrong(
    labels: dict[str, list[list[int]]], complete: bool, kind: int
) -> None:
    assert targets_for(cells_saying(PERSON), complete=complete, **labels).kind[0, 7, 4] == kind
