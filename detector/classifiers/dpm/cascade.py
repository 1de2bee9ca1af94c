"""The star cascade (Felzenszwalb, Girshick and McAllester, 2010), on any batch of windows.

With P parts a component has 2P + 2 layers, and a window leaves at the first whose floor its sum does not exceed:
the projected root; the whole root in its place; each projected part; and each whole part in its place.
The published cascade has the whole root after the projected parts. Here it comes first, since the parts' cells, four
to each of the root's, are computed only where a root survives.
"""

from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Ints, kernel
from detector.classifiers.dpm import brief
from detector.classifiers.dpm.features import Cells, Words
from detector.classifiers.dpm.filters import REACH, SPAN, Filters, filter_at, respond_full
from detector.classifiers.dpm.parts import Memo, new_memo, place_exactly, place_roots, place_roughly
from detector.classifiers.dpm.pyramid import (
    LEVELS,
    OCTAVE,
    PAD,
    Level,
    Store,
    cells_of,
    complete,
    describe,
    is_usable,
    level_for,
    no_wishes,
    wish,
)
from detector.classifiers.dpm.regression import regress
from detector.classifiers.lanes import address
from detector.classifiers.patches import group

# How far a root may reach past the picture, in cells. Its parts then stay within the padding of their own level.
OVERHANG = (PAD - REACH - 1) // 2


class Cascade(NamedTuple):
    filters: Filters
    floors: Floats  # (C, layers)
    biases: Floats  # these three: see `Stars`
    small_px: float
    regression: Floats
    tests: Words  # of the pre-filter; none when it is off
    is_plain: bool
    log_stride: float  # a root's cell, as a fraction of the window's size


class Verdicts(NamedTuple):
    """For each window, its best component. The last three are set only where all layers were passed."""

    depths: Words  # layers passed
    scores: Floats  # the last sum, or -inf
    components: Words
    sums: Floats  # (n, layers)
    boxes_xyxy: Doubles


class _Survivors(NamedTuple):
    """The windows of one level in which one component's root has passed."""

    members: Ints  # their numbers in the batch
    corners: Words  # (n, 2): the root's row and column among the parts' cells, with padding
    sums: Floats  # (layers, n or more), filled in as they go


class _Passes(NamedTuple):
    alive: Ints  # the survivors that have passed every layer
    places: Words  # (n, P, 2): for those, the corner of each part


@kernel
def judge(windows: Floats, cascade: Cascade, store: Store, first_level: int) -> Verdicts:
    """A window (n, 3) off the pyramid's cells is judged on the nearest, and none below `first_level`."""
    count, layers = len(windows), cascade.floors.shape[1]
    depths, scores = np.zeros(count, np.int32), np.full(count, -np.inf, np.float32)
    verdicts = Verdicts(
        depths, scores, np.empty(count, np.int32), np.empty((count, layers), np.float32), np.empty((count, 4))
    )
    numbers = np.empty(count, np.int64)
    for i in range(count):
        numbers[i] = max(level_for(windows[i, 2] + cascade.log_stride), first_level)
    order, bounds = group(numbers, LEVELS)
    for number in range(LEVELS):
        if bounds[number] < bounds[number + 1]:
            _judge_level(windows, order[bounds[number] : bounds[number + 1]], number, cascade, store, verdicts)
    return verdicts


@kernel
def _judge_level(
    windows: Floats, members: Ints, number: int, cascade: Cascade, store: Store, verdicts: Verdicts
) -> None:
    level, fine = describe(store.height, store.width, number), describe(store.height, store.width, number - OCTAVE)
    if not is_usable(level):
        return
    sizes, wishes = cascade.filters.places[:: cascade.floors.shape[1] // 2, 2:], no_wishes(level)
    centres = _nearest_cells(windows, members, level)
    rows, columns = sizes[:, 0].max(), sizes[:, 1].max()
    wish(wishes, centres, -(rows // 2), -(columns // 2), rows, columns)
    complete(store, number, level, wishes)
    cells, memo = cells_of(store, number, level), new_memo(level.pitch)
    passed = [_pass_roots(cascade, c, level, cells, memo, members, centres, verdicts.depths) for c in range(len(sizes))]
    wishes, count = no_wishes(fine), 0
    for c, survivors in enumerate(passed):
        wish(wishes, survivors.corners, -REACH, -REACH, 2 * (sizes[c, 0] + REACH), 2 * (sizes[c, 1] + REACH))
        count += len(survivors.members)
    if count:
        complete(store, number - OCTAVE, fine, wishes)
        cells, memo = cells_of(store, number - OCTAVE, fine), new_memo(fine.pitch)
        for c, survivors in enumerate(passed):
            passes = _pass_parts(cascade, c, cells, memo, survivors, verdicts.depths)
            _record(cascade, c, survivors, passes, fine.cell_px, store, verdicts)


@kernel
def _nearest_cells(windows: Floats, members: Ints, level: Level) -> Words:
    """(n, 2): the row and column, with padding, whose corner is nearest to each window's centre."""
    centres = np.empty((len(members), 2), np.int32)
    for i, member in enumerate(members):
        centres[i, 0] = min(max(int(windows[member, 1] / level.cell_px + PAD + 0.5), 0), level.height)
        centres[i, 1] = min(max(int(windows[member, 0] / level.cell_px + PAD + 0.5), 0), level.pitch)
    return centres


@kernel
def _pass_roots(
    cascade: Cascade, c: int, level: Level, cells: Cells, memo: Memo, members: Ints, centres: Words, depths: Words
) -> _Survivors:
    """The pre-filter is tried last, as it costs more than both layers. What it rejects has passed none."""
    root = filter_at(cascade.filters, c * cascade.floors.shape[1] // 2)
    tests, test_count = address(cascade.tests, c * cascade.tests[0].size), cascade.tests.shape[1]
    members, corners = _fitting(members, centres, root.rows, root.columns, level)
    rough, count = place_roots(root, cells, memo, corners), 0
    sums = np.empty((cascade.floors.shape[1], len(members)), np.float32)
    bias = cascade.biases[c, int(level.cell_px > cascade.small_px - 1e-6)]
    first_floor, second_floor = cascade.floors[c, 0], cascade.floors[c, 1]
    for i in range(len(members)):
        if bias + rough[i] > first_floor:
            member, row, column = members[i], corners[i, 0], corners[i, 1]
            whole = bias + root.gain * respond_full(root, cells, row, column)
            if not whole > second_floor:
                depths[member] = max(depths[member], 1)
            elif brief.distance(tests, test_count, cells, row, column) <= brief.MAX_DISTANCE:
                depths[member], members[count] = 2, member
                corners[count, 0], corners[count, 1] = 2 * row - PAD, 2 * column - PAD
                sums[0, count], sums[1, count] = bias + rough[i], whole
                count += 1
    return _Survivors(members[:count], corners[:count], sums)


@kernel
def _fitting(members: Ints, centres: Words, rows: int, columns: int, level: Level) -> tuple[Ints, Words]:
    """The members in which a root of that size does not reach too far past the picture, and its corners."""
    kept, corners, count = np.empty_like(members), np.empty_like(centres), 0
    first, bottom, right = PAD - OVERHANG, PAD + level.rows + OVERHANG, PAD + level.columns + OVERHANG
    for i in range(len(members)):
        top, left = centres[i, 0] - rows // 2, centres[i, 1] - columns // 2
        if first <= top <= bottom - rows and first <= left <= right - columns:
            kept[count], corners[count, 0], corners[count, 1] = members[i], top, left
            count += 1
    return kept[:count], corners[:count]


@kernel
def _pass_parts(cascade: Cascade, c: int, cells: Cells, memo: Memo, survivors: _Survivors, depths: Words) -> _Passes:
    """One layer at a time for all the windows still `alive`, so that each filter stays in the processor's cache."""
    (members, corners, sums), parts = survivors, cascade.floors.shape[1] // 2 - 1
    rough, places = np.empty((parts, len(members)), np.float32), np.empty((len(members), parts, 2), np.int32)
    alive, candidates = np.arange(len(members)), np.empty((parts, len(members), SPAN), np.uint16)
    for layer in range(2, 2 * parts + 2):
        if len(alive) == 0:
            break
        part, floor = (layer - 2) % parts, cascade.floors[c, layer]
        one = filter_at(cascade.filters, c * (parts + 1) + 1 + part)
        if layer < parts + 2:
            least = floor - sums[layer - 1][alive]
            gains = place_roughly(one, cells, memo, corners, least, alive, candidates[part], cascade.is_plain)
            for k, i in enumerate(alive):
                rough[part, i] = gains[k]
        else:
            gains, found = place_exactly(one, cells, memo, corners, alive, candidates[part])
            for k, i in enumerate(alive):
                gains[k] -= rough[part, i]
                places[i, part, 0], places[i, part, 1] = found[k, 0], found[k, 1]
        alive = _prune(survivors, alive, layer, gains, floor, depths)
    return _Passes(alive, places)


@kernel
def _prune(survivors: _Survivors, alive: Ints, layer: int, gains: Floats, floor: np.float32, depths: Words) -> Ints:
    """Add a layer's `gains` to the sums of those `alive`, and keep those that exceed its floor."""
    (members, _, sums), kept = survivors, 0
    for k, i in enumerate(alive):
        sums[layer, i] = sums[layer - 1, i] + gains[k]
        if gains[k] > floor - sums[layer - 1, i]:
            depths[members[i]], alive[kept] = max(depths[members[i]], layer + 1), i
            kept += 1
    return alive[:kept]


@kernel
def _record(
    cascade: Cascade, c: int, survivors: _Survivors, passes: _Passes, cell_px: float, store: Store, verdicts: Verdicts
) -> None:
    """Where a component has beaten the others. `cell_px` is that of its parts."""
    (members, corners, sums), filters = survivors, cascade.floors.shape[1] // 2
    sizes, centres = cascade.filters.places[c * filters :, 2:], np.empty((filters, 2))
    for i in passes.alive:
        member = members[i]
        if sums[-1, i] > verdicts.scores[member]:
            verdicts.scores[member], verdicts.components[member], box = sums[-1, i], c, verdicts.boxes_xyxy[member]
            for layer in range(len(sums)):
                verdicts.sums[member, layer] = sums[layer, i]
            for axis in range(2):  # boxes and centres have x first, and cells their row
                start, half = corners[i, 1 - axis] - PAD, sizes[0, 1 - axis]
                box[axis], box[axis + 2] = start * cell_px, (start + 2 * half) * cell_px
                centres[0, axis] = (start + half) * cell_px
                for f in range(1, filters):
                    centres[f, axis] = (passes.places[i, f - 1, 1 - axis] - PAD + sizes[f, 1 - axis] / 2) * cell_px
            regress(box, centres, cascade.regression[c], store.width, store.height)
