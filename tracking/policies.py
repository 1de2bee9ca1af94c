"""The step between searching and resolving: which windows the classifier is asked about."""

from typing import NamedTuple, Protocol

import numpy as np

from detector.arrays import Doubles, Floats, Ints, Mask, kernel
from detector.boxes import overlaps, to_boxes
from detector.measure import Detector, Measurement, Search, best_first
from detector.modes import Modes
from detector.seam import Effort
from detector.search.lattice import Lattice
from detector.search.retained import Retained
from tracking.belief import CREDIBLE, WEAK, Belief, as_modes
from tracking.clutter import are_parts
from tracking.priors import Priors
from tracking.sweep import FIRST_S

# A coarse look over the whole frame, this often while it changes, finds the close-ups that the steering rejects.
_SURVEY = 0.25
_SURVEY_S = 1.0

# How long a mode may go without a look.
_STILL_S, _LONGEST_STILL_S = 0.15, 3.0  # for each sighting so far, while nothing there changes
_SETTLED_S, _TOUCHING_S = 0.6, 0.25  # the second while it overlaps another, whose identity it might take
_SETTLED_LOOKS_PER_S = 10  # a few modes are cheap, and get their looks sooner
_WEAK_S = 0.6
_SETTLED_AFTER = 3  # sightings
_POOR_FIT = 0.4
_STILL = 0.25  # see `Priors.movement`
_LOOK_SLACK = 0.09  # how much wider than the usual object a look shows, in sizes

# Bonuses to a newcomer's raw score.
_MOTION_BONUS = 1.5  # it only orders those that are worth a look
_GROUND_BONUS = 1.5
_FOCUS_BONUS = 0.7
_MOVING_REST_S, _STILL_REST_S = 1.0, 15.0  # how long a place that was found empty is left alone
_MOST_NEWCOMERS_PER_S = 25
_KNOWN, _KNOWN_IOU = 0.2, 0.3  # a window that overlaps a mode of this score this much is that mode
_REACH = 0.3  # a look covers this far around its window: in sizes, and in log size


class Tick(NamedTuple):
    now_s: float
    elapsed_s: float  # since the last frame
    swept_s: float  # the time that the sweep covered in this frame; 0 between its steps


class Policy(Protocol):
    longest_sweep_s: float
    """How long a place that does not change may go unsearched."""

    def resolve(self, search: Search, belief: Belief, tick: Tick, rng: np.random.Generator) -> tuple[Measurement, Mask]:
        """The measurement, and which modes of `belief` the classifier looked for."""


def policy_for(detector: Detector, lattice: Lattice, priors: Priors) -> Policy:
    return RationLooks(detector, lattice, priors) if detector.profile.looks_again else ResolveAll(detector, lattice)


class ResolveAll:
    """For a classifier whose verdict is its response. One sparse search may miss an object, so sweeps never slow."""

    longest_sweep_s = FIRST_S

    def __init__(self, detector: Detector, lattice: Lattice) -> None:
        self._detector, self._effort = detector, Effort(detector.budget(lattice))

    def resolve(self, search: Search, belief: Belief, tick: Tick, rng: np.random.Generator) -> tuple[Measurement, Mask]:
        measurement = self._detector.resolve(search, *best_first(search.retained), self._effort)
        return measurement, np.ones(len(belief), np.bool_)


class RationLooks:
    """For a classifier whose every look is costly. The looks go to the modes that are due, and to a few newcomers."""

    longest_sweep_s = 20.0

    def __init__(self, detector: Detector, lattice: Lattice, priors: Priors) -> None:
        self._detector, self._lattice, self._priors = detector, lattice, priors
        self._examined_s = np.full(lattice.count, -np.inf)  # when each window last had a look
        self._surveyed_s: float | None = None

    def resolve(self, search: Search, belief: Belief, tick: Tick, rng: np.random.Generator) -> tuple[Measurement, Mask]:
        profile, budget = self._detector.profile, self._detector.budget(self._lattice)
        modes = as_modes(belief)
        movement = self._priors.movement(modes.means.astype(np.float32))
        anchors, owners = _due(
            belief, modes.boxes(), movement, tick.now_s + tick.elapsed_s / 2, min(profile.aspect, 1) + _LOOK_SLACK
        )
        if self._surveyed_s is None:
            # Even doubtful windows get a look: someone motionless is urgent at no later time.
            fresh, effort = best_first(search.retained)[0], Effort(budget)
        else:
            is_due = tick.now_s - self._surveyed_s > _SURVEY_S and not self._priors.motion.is_still
            fresh = self._newcomers(search.retained, modes, tick)
            effort = Effort(budget, _SURVEY * is_due, mirrored=rng.random() < 0.5, may_look_twice=False)
        if effort.survey:
            self._surveyed_s = tick.now_s
        # One newcomer goes ahead of the known, so that a crowd cannot use up the budget for ever.
        lead = min(len(fresh), 1)
        windows = np.concatenate([fresh[:lead], anchors, fresh[lead:]])
        measurement = self._detector.resolve(search, windows, np.zeros(len(windows), np.float32), effort)
        self._lattice.fill_around(windows[measurement.examined], _REACH, self._examined_s, tick.now_s)
        looked_for = np.zeros(len(belief), np.bool_)
        looked_for[owners[measurement.examined[lead : lead + len(owners)]]] = True
        return measurement, looked_for

    def _newcomers(self, retained: Retained, modes: Modes, tick: Tick) -> Floats:
        """The few retained windows most worth a look, best first."""
        priors, profile = self._priors, self._detector.profile
        movement = priors.movement(retained.windows)
        waited_s = tick.now_s - self._examined_s[self._lattice.numbers(retained.windows)]
        rested = np.flatnonzero(waited_s > np.where(movement > 0.5, _MOVING_REST_S, _STILL_REST_S))
        windows = retained.windows.take(rested, axis=0)
        urgency = (
            retained.scores[rested]
            + _GROUND_BONUS * priors.ground.fit(windows)
            + _FOCUS_BONUS * priors.in_focus(windows)
        )
        boxes = to_boxes(windows, np.full(len(windows), np.log(profile.aspect)))
        known = modes.boxes()[modes.scores > _KNOWN]
        urgency[(overlaps(boxes, known)[0] > _KNOWN_IOU).any(axis=1) | are_parts(boxes, modes)] = -np.inf
        is_worth = urgency > (profile.urgent or 0.0)
        urgency += _MOTION_BONUS * movement[rested]
        if tick.swept_s and len(windows):  # so that every window's turn comes
            is_worth[urgency.argmax()] = urgency.max() > -np.inf
        most = max(round(_MOST_NEWCOMERS_PER_S * tick.swept_s), 2)
        return windows.take(_spread_out(windows, np.where(is_worth, urgency, -np.inf), most), axis=0)


@kernel
def _due(belief: Belief, boxes: Doubles, movement: Floats, now_s: float, look_width: float) -> tuple[Floats, Ints]:
    """Windows on the modes that need a look, most overdue first, and the mode that each is for."""
    overdue, iou = np.empty(len(belief)), overlaps(boxes, boxes)[0]
    is_likely = belief["evidence"] > 0
    settled_s = min(max(is_likely.sum() / _SETTLED_LOOKS_PER_S, _TOUCHING_S), _SETTLED_S)
    for i, mode in enumerate(belief):
        if mode.evidence - min(mode.prior, 0) < WEAK and mode.peak < CREDIBLE:
            interval_s = np.inf
        elif movement[i] < _STILL and mode.mismatch < _POOR_FIT:
            interval_s = min(_STILL_S * mode.sightings, _LONGEST_STILL_S)
        elif mode.evidence < WEAK:
            interval_s = _WEAK_S
        elif mode.sightings < _SETTLED_AFTER or mode.mismatch >= _POOR_FIT:
            interval_s = 1e-3
        else:
            interval_s = _TOUCHING_S if (iou[i] * is_likely > 0.05).sum() > 1 else settled_s
        overdue[i] = now_s - mode.checked_s - interval_s
    windows, owners, count = np.empty((2 * len(belief), 3), np.float32), np.empty(2 * len(belief), np.int64), 0
    for i in np.argsort(-overdue)[: (overdue >= 0).sum()]:
        x, y, log_size = belief[i].mean
        # A look is shaped for the usual object: a wider one takes two, which share a crop.
        excess = np.exp(log_size) * (np.exp(min(belief[i].log_aspect, 0.0)) - look_width) / 2
        for side in range(2 if excess > 0 else 1):
            windows[count] = x + (2 * side - 1) * max(excess, 0.0), y, log_size
            owners[count] = i
            count += 1
    return windows[:count], owners[:count]


@kernel
def _spread_out(windows: Floats, urgency: Floats, most: int) -> Ints:
    """Up to `most` windows with a finite urgency, best first, none within the reach of another."""
    chosen, count = np.empty(most, np.int64), 0
    for i in np.argsort(-urgency):
        if count == most or urgency[i] == -np.inf:
            break
        for j in chosen[:count]:
            reach = _REACH * np.exp(windows[j, 2])
            near = abs(windows[i, 0] - windows[j, 0]) < reach and abs(windows[i, 1] - windows[j, 1]) < reach
            if near and abs(windows[i, 2] - windows[j, 2]) < _REACH:
                break
        else:
            chosen[count] = i
            count += 1
    return chosen[:count]
