"""Kernel-based Bayesian filtering of one classifier's measurements (Gualdi et al., section 3.3)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Ints, Mask, kernel
from detector.boxes import overlaps
from detector.frame import Frame
from detector.measure import Detector, Measurement, best_first
from detector.modes import Modes
from detector.seam import Effort
from detector.search.proposals import Blend, Kernels, Points, Proposal
from detector.search.retained import Retained
from tracking import appearance, identities
from tracking.belief import CREDIBLE, MODE, WEAK, Belief, as_modes, predict, update
from tracking.colour import ColourTracker
from tracking.priors import Priors

_MAX_BETA = 0.6
# A coarse look over the whole frame, this often, finds the close-ups and odd poses that a cascade rejects.
_SURVEY = 0.25
_SURVEY_S = 0.5

# How long a mode may go without a second look.
_STILL_S = 1.0
_SETTLED_S = 0.4
_WEAK_S = 0.45
_SETTLED_AFTER = 3  # sightings
_POOR_FIT = 0.4
_STILL_FIT = 0.05
_LOOK_SLACK = 0.09  # how much wider than the usual object a look shows, in sizes

# Scores above which a mode explains the windows on it, and hides what is behind it.
_KNOWN = 0.2
_SOLID = 0.38
_LIVELY_S = 20.0  # how long a mode that has moved keeps the credit


class Estimate(NamedTuple):
    posterior: Modes
    track_ids: Ints | None
    measurement: Measurement | None  # None between detections


class BayesianFilter:
    """For frames of one size. `belief` is the last posterior."""

    def __init__(self, detector: Detector, frame: Frame, ids: Iterator[int]) -> None:
        self._detector, self._profile, self._lattice = detector, detector.classifier.profile, detector.lattice(frame)
        self._full_budget = detector.budget(self._lattice)
        self._first_stage = self._profile.schedule.stages(self._full_budget)[:1]
        self._identities = identities.Identities(ids)
        self._looked_s: float | None = None
        self._tracker: ColourTracker | None = None
        self.priors = Priors(self._lattice, self._profile)
        self.belief: Belief = np.zeros(0, MODE)

    def update(self, frame: Frame, now_s: float, elapsed_s: float, rng: np.random.Generator) -> Estimate:
        """`now_s` rises by `elapsed_s`, which is above zero, at each call."""
        prior, views = self.belief, appearance.Views.of(frame)
        # Equation 4: p(X_t | Z_1:t-1)
        predict(prior, elapsed_s, appearance.follow(prior, views.luma, elapsed_s))
        predicted = as_modes(prior)
        # Algorithm 1: p(Z_t | X_t)
        measurement, looked_for = self._measure(frame, predicted, now_s, elapsed_s, rng)
        likelihood = measurement.likelihood
        # Equation 5: p(X_t | Z_1:t)
        partners = identities.pair(prior, likelihood, views.colours(likelihood.boxes()))
        missed = np.where(looked_for, _in_clear(predicted.boxes(), predicted.scores), -1.0)
        may_be_new = likelihood.means[:, 2] >= self._lattice.least_log_size
        self.belief = update(prior, likelihood, partners, missed, may_be_new, frame, now_s)
        estimate = self._settle(prior, views, measurement, now_s, elapsed_s)
        if self._detector.options.detect_every > 1:
            self._tracker = ColourTracker(self.belief, frame, rng)
        return estimate

    def coast(self, frame: Frame, elapsed_s: float, rng: np.random.Generator) -> Estimate:
        """A frame between detections: equation 4, with the means moved by the colour tracker."""
        assert self._tracker
        self._tracker.follow(self.belief, frame, elapsed_s, rng)
        predict(self.belief, elapsed_s, np.ones(len(self.belief), np.bool_))
        centres = self.belief["mean"][:, :2]
        in_view = self.belief[((centres > 0) & (centres < (frame.width, frame.height))).all(axis=1)]
        return Estimate(as_modes(in_view), in_view["track_id"], None)

    def _measure(
        self, frame: Frame, predicted: Modes, now_s: float, elapsed_s: float, rng: np.random.Generator
    ) -> tuple[Measurement, Mask]:
        """Also returns which predicted modes the classifier looked for."""
        looked_for = np.ones(len(self.belief), np.bool_)
        last_s, self._looked_s = self._looked_s, now_s
        if last_s is None:
            self.priors.start(frame, now_s)
            # Even doubtful windows get a look: someone motionless is urgent at no later time.
            return self._detector.measure(frame, rng, ranking=best_first), looked_for
        proposal, budget = self._first_proposal(frame, predicted, now_s, rng)
        if not self._profile.looks_again:
            return self._detector.measure(frame, rng, proposal, budget), looked_for
        anchors, owners = _due(self.belief, now_s + elapsed_s / 2, min(self._profile.aspect, 1) + _LOOK_SLACK)
        lead = 0

        def ranking(retained: Retained) -> tuple[Floats, Floats]:
            """One newcomer goes ahead of the known, so that a crowd cannot use up the budget for ever."""
            nonlocal lead
            fresh = self.priors.newcomers(retained, predicted.boxes()[predicted.scores > _KNOWN], now_s)
            windows, lead = retained.windows.take(fresh, axis=0), min(len(fresh), 1)
            windows = np.concatenate([windows[:lead], anchors, windows[lead:]])
            return windows, np.zeros(len(windows), np.float32)

        survey = _SURVEY if now_s // _SURVEY_S > last_s // _SURVEY_S else 0.0
        effort = Effort(self._full_budget, survey, mirrored=rng.random() < 0.5)
        measurement = self._detector.measure(frame, rng, proposal, budget, ranking, effort)
        looked_for[:] = False
        looked_for[owners[measurement.examined[lead : lead + len(owners)]]] = True
        return measurement, looked_for

    def _first_proposal(
        self, frame: Frame, predicted: Modes, now_s: float, rng: np.random.Generator
    ) -> tuple[Proposal, int]:
        """Equation 6: q_0 = β p(X_t | Z_1:t-1) + (1 - β) U, and the budget that it needs.

        U is this frame's part of a sweep, and each mode asks for particles in proportion to its score. So β varies,
        and the cost follows the scene.
        """
        first_count = sum(stage.count for stage in self._first_stage)
        uniform = self.priors.due(frame, first_count, now_s, rng)
        wanted = round(self._profile.particles_per_mode * predicted.scores.sum())
        count = max(min(len(uniform) + wanted, first_count), 1)
        beta = min(wanted / count, max(1 - len(uniform) / count, _MAX_BETA))
        centres, weights = predicted.means.astype(np.float32), predicted.scores.astype(np.float32)
        proposal = Blend([(beta, Kernels(centres, weights, predicted.spreads())), (1 - beta, Points(uniform))])
        return proposal, max(count * self._full_budget // max(first_count, 1), 1)

    def _settle(
        self, prior: Belief, views: appearance.Views, measurement: Measurement, now_s: float, elapsed_s: float
    ) -> Estimate:
        """Learn from the posterior: identities, looks and the scene."""
        posterior = as_modes(self.belief)
        boxes = posterior.boxes()
        self._identities.update(prior, self.belief, views.colours(boxes), _in_clear(boxes, posterior.scores), now_s)
        identities.learn_velocities(self.belief, elapsed_s, now_s)
        appearance.remember(self.belief, views.luma, now_s)
        moving = np.minimum(4 * self.priors.motion.share(posterior.means.astype(np.float32)), 1)
        self.belief["liveliness"] = np.maximum(moving, self.belief["liveliness"] * np.exp(-elapsed_s / _LIVELY_S))
        self.priors.ground.learn(posterior.means, posterior.scores, elapsed_s)
        self.priors.mark_examined(measurement.windows[measurement.examined], now_s)
        return Estimate(posterior, self.belief["track_id"].copy(), measurement)


@kernel
def _in_clear(boxes: Doubles, scores: Doubles) -> Doubles:
    """For each box, from 1 if no confident other box covers any of it to 0 if one covers half."""
    clear, cover = np.ones(len(boxes)), overlaps(boxes, boxes)[1]
    for i in range(len(boxes)):
        for j in range(len(boxes)):
            if i != j and scores[j] > _SOLID:
                clear[i] = min(clear[i], max(1 - 2 * cover[i, j], 0.0))
    return clear


@kernel
def _due(belief: Belief, now_s: float, look_width: float) -> tuple[Floats, Ints]:
    """Windows on the modes that need a second look, most overdue first, and the mode that each is for."""
    overdue = np.empty(len(belief))
    for i, mode in enumerate(belief):
        if mode.evidence < WEAK:
            interval_s = _WEAK_S if mode.peak >= CREDIBLE else np.inf
        elif mode.sightings < _SETTLED_AFTER or mode.mismatch > _POOR_FIT:
            interval_s = 1e-3
        else:
            interval_s = _STILL_S if mode.mismatch < _STILL_FIT else _SETTLED_S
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
