"""Sliding windows: the exhaustive baseline."""

import numpy as np

from detector.seam import Profile, Responder
from detector.search.lattice import COLUMNS, ROWS, Lattice
from detector.search.proposals import NO_WINDOWS
from detector.search.retained import Retained

# A batch this size stays in cache, and bounds memory on any picture.
_BATCH = 32_768


def search_sliding(scan: Responder, profile: Profile, lattice: Lattice) -> Retained:
    """Score the whole lattice, level by level in reading order."""
    kept, kept_scores = [NO_WINDOWS], [NO_WINDOWS[:, 0]]
    for index, level in enumerate(lattice.levels):
        row_count = max(_BATCH // int(level[COLUMNS]), 1)
        for first_row in range(0, int(level[ROWS]), row_count):
            windows = lattice.windows(index, first_row, row_count)
            scores = scan.respond(windows).score
            accepted = np.flatnonzero(scores > profile.threshold)
            kept.append(windows.take(accepted, axis=0))
            kept_scores.append(scores[accepted])
    return Retained(np.concatenate(kept), np.concatenate(kept_scores), lattice.count, [])
