"""Kernel-based Bayesian filtering of one classifier's measurements (Gualdi et al., section 3.3)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Ints, Mask, kernel
from detector.boxes import overlaps
from detector.frame import Frame
from detector.measure import Detector, Measurement, Search
from detector.modes import Modes
from tracking import appearance, following, identities
from tracking.belief import COLOUR_COUNT, MODE, Belief, as_modes, awake, predict, update
from tracking.clutter import Clutter
from tracking.colour import ColourTracker
from tracking.policies import Tick, policy_for
from tracking.priors import Priors
from tracking.proposal import first_proposal
from tracking.sweep import Sweep

_SOLID = 0.38  # the score above which a mode hides what is behind it


class Estimate(NamedTuple):
    posterior: Modes
    track_ids: Ints | None
    measurement: Measurement | None  # None if nothing was searched


class BayesianFilter:
    """For frames of one size. `belief` is the last posterior."""

    def __init__(self, detector: Detector, frame: Frame, ids: Iterator[int]) -> None:
        self._detector, self._profile, self._lattice = detector, detector.profile, detector.lattice(frame)
        self._budget = detector.budget(self._lattice)
        self._first_count = sum(stage.count for stage in self._profile.schedule.stages(self._budget)[:1])
        self._identities = identities.Identities(ids)
        self._tracker: ColourTracker | None = None
        self._has_searched = False
        self._rested_s = 0.0  # the time of the frames that the profile's interval has passed over
        self.priors = Priors(self._lattice)
        self._clutter = Clutter(self.priors, self._profile.still_cost)
        self._policy = policy_for(detector, self._lattice, self.priors)
        self._sweep = Sweep(self._lattice, self._profile, self.priors, self._policy.longest_sweep_s)
        self.belief: Belief = np.zeros(0, MODE)

    def update(self, frame: Frame, now_s: float, elapsed_s: float, rng: np.random.Generator) -> Estimate:
        """`now_s` rises by `elapsed_s`, which is above zero, at each call."""
        elapsed_s += self._rested_s
        is_resting = elapsed_s < self._profile.interval_s - 1e-3
        self._rested_s = elapsed_s if is_resting and self._has_searched else 0.0
        if self._has_searched and (is_resting or not (self._sweep.is_due(now_s) or awake(self.belief).any())):
            return Estimate(as_modes(self.belief), self.belief["track_id"].copy(), None)
        prior, views = self.belief, appearance.Views.of(frame)
        # Equation 4: p(X_t | Z_1:t-1)
        predict(prior, elapsed_s)
        # Algorithm 1: p(Z_t | X_t). The cheap responses measure every mode, and the policy decides what else does.
        search = self._search(frame, now_s, rng)
        least = -np.inf if self._profile.urgent is None else self._profile.urgent
        following.follow(prior, search.retained.windows, search.retained.scores, least, views.luma, now_s)
        measurement, looked_for = self._policy.resolve(search, prior, Tick(now_s, elapsed_s, self._sweep.step_s), rng)
        # Equation 5: p(X_t | Z_1:t)
        self.belief = self._updated(prior, measurement.likelihood, looked_for, frame, views, now_s)
        posterior = self._learn(prior, views, now_s, elapsed_s)
        if self._detector.options.detect_every > 1:
            self._tracker = ColourTracker(self.belief, frame, rng)
        return Estimate(posterior, self.belief["track_id"].copy(), measurement)

    def coast(self, frame: Frame, elapsed_s: float, rng: np.random.Generator) -> Estimate:
        """A frame between detections: equation 4, with the colour tracker as the only measurement."""
        assert self._tracker
        predict(self.belief, elapsed_s)
        self._tracker.follow(self.belief, frame, elapsed_s, rng)
        self.belief["placed_s"] += elapsed_s
        centres = self.belief["mean"][:, :2]
        in_view = self.belief[((centres > 0) & (centres < (frame.width, frame.height))).all(axis=1)]
        return Estimate(as_modes(in_view), in_view["track_id"], None)

    def _search(self, frame: Frame, now_s: float, rng: np.random.Generator) -> Search:
        """The first frame is searched whole, and the others from the proposal of equation 6."""
        if not self._has_searched:
            self._has_searched = True
            self._sweep.start(frame, now_s)
            return self._detector.search(frame, rng)
        most = self._first_count
        uniform = self._sweep.due(frame, most, now_s, rng)
        proposal, count = first_proposal(as_modes(self.belief), uniform, self._profile.particles_per_mode, most)
        return self._detector.search(frame, rng, proposal, max(count * self._budget // max(most, 1), 1))

    def _updated(
        self, prior: Belief, likelihood: Modes, looked_for: Mask, frame: Frame, views: appearance.Views, now_s: float
    ) -> Belief:
        predicted, expected = as_modes(prior), prior.copy()
        expected["mean"] = following.expected_means(prior, now_s)
        partners = identities.pair(expected, likelihood, views.colours(likelihood.boxes()))
        missed = np.where(looked_for, _in_clear(predicted.boxes(), predicted.scores), -1.0)
        may_be_new = likelihood.means[:, 2] >= self._lattice.least_log_size
        return update(prior, likelihood, partners, missed, may_be_new, frame, now_s)

    def _learn(self, prior: Belief, views: appearance.Views, now_s: float, elapsed_s: float) -> Modes:
        """Learn identities, looks and the scene from the posterior, and return it."""
        self._clutter.weigh(self.belief, views.luma, now_s, elapsed_s)
        posterior = as_modes(self.belief)
        boxes = posterior.boxes()
        colours = np.zeros((len(boxes), COLOUR_COUNT), np.float32)
        matters = awake(self.belief) | (self.belief["seen_s"] == now_s)
        colours[matters] = views.colours(boxes[matters])
        clear = _in_clear(boxes, posterior.scores)
        self._identities.update(prior, self.belief, colours, clear, now_s)
        following.learn_velocities(self.belief, clear, elapsed_s, now_s)
        appearance.remember(self.belief, views.luma, now_s)
        self.priors.ground.learn(posterior.means, posterior.scores, elapsed_s)
        return posterior


@kernel
def _in_clear(boxes: Doubles, scores: Doubles) -> Doubles:
    """For each box, from 1 if no confident other box covers any of it to 0 if one covers half."""
    clear, cover = np.ones(len(boxes)), overlaps(boxes, boxes)[1]
    for i in range(len(boxes)):
        for j in range(len(boxes)):
            if i != j and scores[j] > _SOLID:
                clear[i] = min(clear[i], max(1 - 2 * cover[i, j], 0.0))
    return clear
