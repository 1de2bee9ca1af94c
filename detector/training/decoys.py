"""The steering network's false alarms on the training photos: what the judge will be asked about."""

import numpy as np

from detector.arrays import Floats
from detector.boxes import distinct, to_boxes
from detector.classifiers.network.steering import Steering
from detector.frame import Frame
from detector.measure import best_first
from detector.seam import Profile
from detector.search.lattice import lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Uniform
from detector.training.boxes import areas, intersections, overlaps
from detector.training.network.pyramids import Pyramid
from detector.training.sources import as_boxes

_DECOYS = 8  # in each photo
_SMALLEST = 18.0


def decoys_in(pyramid: Pyramid, profile: Profile, steering: Steering, rng: np.random.Generator) -> Floats:
    """The best boxes that are on no object. A part of a large object counts, since it may pass for a small one."""
    photo, frame = pyramid.photo, Frame(pyramid.levels[0])
    if not photo.complete:
        return as_boxes([])
    lattice = lattice_for(frame.width, frame.height, _SMALLEST, profile)
    scan, budget = steering.prepare(frame, _SMALLEST), int(profile.budget_share * lattice.count)
    windows, _ = best_first(search_particles(scan, profile, lattice, Uniform(lattice, profile), budget, rng))
    found = to_boxes(windows, np.full(len(windows), np.log(profile.aspect)))
    boxes = as_boxes(found[distinct(found, 0.2, 1.0)] * pyramid.width / frame.width)[:, None]
    is_true = (overlaps(boxes, photo.boxes) > 0.15).any(axis=1)
    is_excused = (intersections(boxes, photo.ignored) > 0.3 * areas(boxes)).any(axis=1)
    return boxes[~is_true & ~is_excused, 0][:_DECOYS]
