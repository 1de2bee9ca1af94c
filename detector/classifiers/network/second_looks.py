"""What a still gets in place of a filter: a second look at what is doubtful, and a sense of its people's size."""

import numpy as np

from detector.arrays import Doubles, Floats
from detector.boxes import overlaps, to_windows
from detector.classifiers.network.crops import Framing, plan_crops
from detector.classifiers.network.judge import Judge
from detector.frame import Frame
from detector.seam import Responder

# All scores here are the judge's own, before calibration.
_DOUBTFUL = (0.25, 0.75)
_UNCONFIRMED = 0.7  # of its score, for a doubtful box that the budget did not reach
_SAME_IOU = 0.45
# How the two looks differ from the one that a filter takes.
_FIRST_SMALLEST, _FIRST_LEAST = 0.7, 0.85
_ENLARGED, _WIDENED = 1.3, 1.15
_STEERING_SAY = 0.2  # in a box's score
_USUAL_RESPONSE = 0.7  # to a plain object

_CONVINCING = (0.34, 0.62)  # the scores between which a box gains its say about sizes
_SIZE_SPREAD = 0.7  # of log size
_OPEN_MIND = 0.15  # the say of the belief that any size may be
_PART_COVER = 0.8
_SURER = 1.15  # a score that has passed all these checks is worth this many times that of a single look
_ODDITY_COST = 0.5  # the share of its score that a box may lose


def first_look(framing: Framing) -> Framing:
    """A look that another will check may show its objects smaller, and so reaches more of them."""
    return framing._replace(smallest=_FIRST_SMALLEST * framing.smallest, least_size=_FIRST_LEAST * framing.least_size)


def look_again(
    judge: Judge, frame: Frame, boxes: Doubles, scores: Doubles, framing: Framing, pixels: float
) -> tuple[Doubles, Doubles]:
    """Average each doubtful box with a look that is centred on it, larger and mirrored, and so errs differently."""
    doubtful = np.flatnonzero((scores > _DOUBTFUL[0]) & (scores < _DOUBTFUL[1]))
    doubtful = doubtful[np.argsort(-scores[doubtful])]
    windows: Floats = to_windows(boxes[doubtful])[0].astype(np.float32)
    crops, shown = plan_crops(windows, np.empty((0, 5)), _closer(framing), frame.width, frame.height, pixels)
    seen, seen_scores = judge.look(frame, crops, mirrored=True)
    asked, boxes = doubtful[shown], boxes.copy()
    agreeing = seen_scores * (overlaps(boxes[asked], seen)[0] > _SAME_IOU)
    again = agreeing.max(axis=1, initial=0)
    if len(seen):
        boxes[asked] += (again / (again + scores[asked]))[:, None] * (seen[agreeing.argmax(axis=1)] - boxes[asked])
    averaged = np.where(scores < _DOUBTFUL[1], _UNCONFIRMED * scores, scores)
    averaged[asked] = (scores[asked] + again) / 2
    return boxes, averaged


def with_steering(boxes: Doubles, scores: Doubles, steering: Responder, largest: float) -> Doubles:
    """The scores, moved towards the steering network's opinion of the boxes up to the `largest` size."""
    windows = to_windows(boxes)[0].astype(np.float32)
    opinions = np.maximum(steering.respond(windows).response / _USUAL_RESPONSE, 0.01)
    return np.asarray(scores * (opinions / scores) ** (_STEERING_SAY * (windows[:, 2] < np.log(largest))))


def discount_oddities(boxes: Doubles, scores: Doubles) -> Doubles:
    """The scores, lowered for boxes that lie inside a convincing one, or that differ from those in size."""
    say = np.square(np.clip((scores - _CONVINCING[0]) / (_CONVINCING[1] - _CONVINCING[0]), 0, 1))
    log_sizes, voters = to_windows(boxes)[0][:, 2], np.flatnonzero(say)
    larger_by = log_sizes[voters] - log_sizes[:, None]
    unlike = (1 - np.exp(-0.5 * np.square(larger_by / _SIZE_SPREAD))) @ say[voters] / (_OPEN_MIND + say.sum())
    is_part = (overlaps(boxes, boxes[voters])[1] > _PART_COVER) & (larger_by > 0)
    oddity = np.maximum(unlike, (is_part * say[voters]).max(axis=1, initial=0))
    # A box that is convincing in itself needs no company.
    return np.asarray(_SURER * scores * (1 - _ODDITY_COST * oddity * (1 - say**2)))


def _closer(framing: Framing) -> Framing:
    least = _ENLARGED * framing.least_size
    return framing._replace(
        smallest=0.8 * least,
        least_size=least,
        reach_x=_WIDENED * framing.reach_x,
        reach_y=_WIDENED * framing.reach_y,
        core_x=_WIDENED * framing.core_x,
        core_y=_WIDENED * framing.core_y,
    )
