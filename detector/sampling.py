"""Bilinear sampling of a plane, a row at a time, for kernels. The plane's edge extends outwards."""

import numpy as np

from detector.arrays import Bytes, Floats, Ints, kernel


@kernel
def column_taps(left: float, step: float, count: int, length: int) -> tuple[Ints, Floats]:
    """For each sample, the plane's column before it, and its distance from that."""
    places = np.minimum(np.maximum(left - 0.5 + (np.arange(count) + 0.5) * step, 0.0), length - 1)
    taps = places.astype(np.int64)
    return taps, (places - taps).astype(np.float32)


@kernel
def sample_row(plane: Bytes, place: float, taps: Ints, weights: Floats, line: Floats, out: Floats) -> None:
    """Blend the two rows around `place` into `line`, which is scratch 4 longer than the taps' span, then along that."""
    down = min(max(place - 0.5, 0.0), len(plane) - 1)
    first, weight = taps[0], np.float32(down - int(down))
    upper, lower = plane[int(down), first:], plane[min(int(down) + 1, len(plane) - 1), first:]
    length = min(taps[-1] - first + 2, len(upper), len(line) - 1)
    for x in range(length):
        line[x] = np.float32(upper[x]) + weight * (np.float32(lower[x]) - np.float32(upper[x]))
    line[length] = line[length - 1]
    for x in range(len(out)):
        tap = np.uint64(taps[x] - first)
        out[x] = line[tap] + weights[x] * (line[tap + np.uint64(1)] - line[tap])
