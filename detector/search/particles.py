"""Multi-stage particle windows (Gualdi et al., section 3.2)."""

import numpy as np

from detector.arrays import Floats
from detector.seam import Profile, Responder
from detector.search.lattice import Lattice
from detector.search.proposals import NO_WINDOWS, Kernels, Proposal, blend
from detector.search.retained import Retained
from detector.search.shortcuts import Stopping, unexplained


def search_particles(
    scan: Responder, profile: Profile, lattice: Lattice, proposal: Proposal, budget: int, rng: np.random.Generator
) -> Retained:
    """Lines 1 to 19 of Algorithm 1, from the first proposal q_0. `detector.modes` has the rest."""
    unvisited, support, schedule = lattice.unvisited(), np.array([profile.support]), profile.schedule
    stages, kept, kept_scores = [], [NO_WINDOWS], [NO_WINDOWS[:, 0]]
    stopping = Stopping(profile)
    for stage in schedule.stages(budget) if lattice.count else []:
        # Line 6: S_i ~ q_{i-1}
        windows = lattice.claim(proposal.draw(stage.count, rng), unvisited)
        response, scores = scan.respond(windows)
        # Lines 8 to 13: p_i(Z|X) = Σ_j π_j N(μ_j, Σ_i), with π_j ∝ R(μ_j)^λ_i
        weights = _raised(response, stage.exponent)
        if schedule.adaptive:
            weights *= unexplained(windows, np.concatenate(kept), np.concatenate(kept_scores), profile)
        density = Kernels(windows, weights, support * stage.narrowing, schedule.draws_per_response)
        # Line 15: q_i = (1 - α_i) q_{i-1} + α_i p_i
        proposal = blend(proposal, density, stage.adaptation)
        # Lines 17 and 18, on the classifier's decision, since a sigmoid never reaches R = 1
        accepted = np.flatnonzero(scores > profile.threshold)
        kept.append(windows.take(accepted, axis=0))
        kept_scores.append(scores[accepted])
        stages.append(windows)
        if stopping.is_due(windows, response, weights):
            break
    return Retained(np.concatenate(kept), np.concatenate(kept_scores), sum(map(len, stages)), stages)


def _raised(response: Floats, exponent: float) -> Floats:
    """Most responses are 0, whose power takes numpy six times as long as that of 1."""
    is_zero = response == 0
    raised: Floats = (response + is_zero) ** exponent - is_zero
    return raised
