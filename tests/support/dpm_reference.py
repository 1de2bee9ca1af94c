"""A deformable part model written slowly, from the definitions, with none of the product's kernels."""

import numpy as np


def resampled(rgb, zoom, rows, columns):
    """Bilinear samples at the given resampled `rows` and `columns`; the picture's edges repeat."""

    def taps(indices, length):
        positions = np.clip((indices + 0.5) * zoom - 0.5, 0, length - 1)
        before = positions.astype(int)
        return before, np.minimum(before + 1, length - 1), positions - before

    upper, lower, share = taps(rows, rgb.shape[0])
    share = np.floor(256 * share + 0.5)[:, None, None] / 256
    lines = np.floor(rgb[upper] * (1 - share) + rgb[lower] * share + 0.5)
    left, right, share = taps(columns, rgb.shape[1])
    return lines[:, left] + (lines[:, right] - lines[:, left]) * share[:, None]


def histograms(rgb, zoom, side, shape):
    """(rows, columns, 18): each pixel's strongest gradient votes for its nearest direction, in four cells."""
    ys, xs = (np.arange(-side, (count + 1) * side) for count in shape)
    picture = resampled(rgb, zoom, ys, xs)
    dy, dx = picture[2:, 1:-1] - picture[:-2, 1:-1], picture[1:-1, 2:] - picture[1:-1, :-2]
    strongest = (dx**2 + dy**2).argmax(axis=2)[..., None]
    dx, dy = (np.take_along_axis(each, strongest, 2)[..., 0] for each in (dx, dy))
    # An upright gradient lies between two directions, and goes to the first.
    direction = np.floor(np.degrees(np.arctan2(dy, dx)) / 20 + 0.5 - 1e-9).astype(int) % 18
    votes = np.hypot(dx, dy)[..., None] * (direction[..., None] == np.arange(18))
    down, across = (
        np.maximum(1 - abs((pixels[1:-1] + 0.5) / side - 0.5 - np.arange(count)[:, None]), 0)
        for pixels, count in zip((ys, xs), shape, strict=True)
    )
    return np.einsum("ry,yxk,cx->rck", down, votes, across, optimize=True)


def features(rgb, cell_px, pad):
    """(rows + 2 pad, columns + 2 pad, 32) for cells of `cell_px` pixels."""
    shape = [int(length / cell_px + 0.5) for length in rgb.shape[:2]]
    while cell_px >= 16:
        height, width = rgb.shape[0] // 2, rgb.shape[1] // 2
        rgb = np.floor(rgb[: 2 * height, : 2 * width].reshape(height, 2, width, 2, 3).mean(axis=(1, 3)) + 0.5)
        cell_px /= 2
    side = 8 if cell_px >= 8 else 4 if cell_px >= 4 else 2
    signed = histograms(rgb.astype(float), cell_px / side, side, shape)
    bins = np.concatenate([signed, signed[..., :9] + signed[..., 9:]], axis=2)
    energy = (bins[..., 18:] ** 2).sum(axis=2)
    norms = np.sqrt(energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:] + 1e-4)
    blocks = np.stack([norms[1:, 1:], norms[:-1, 1:], norms[1:, :-1], norms[:-1, :-1]], axis=2)
    clipped = np.minimum(bins[1:-1, 1:-1, None, :] / blocks[..., None], 0.2)
    cells = np.zeros((shape[0] + 2 * pad, shape[1] + 2 * pad, 32))
    cells[..., 31] = 1
    inside = cells[pad + 1 : -pad - 1, pad + 1 : -pad - 1]
    inside[..., :27], inside[..., 27:31], inside[..., 31] = clipped.sum(2) / 2, 0.2357 * clipped[..., :18].sum(3), 0
    return cells


def component_score(component, coarse, fine, row, column, pad):
    """Without the bias, for the root's corner on that cell of the picture. Each part takes its best of 9x9 places."""

    def response(weights, cells, y, x):
        return (weights * cells[y + pad :, x + pad :][: weights.shape[0], : weights.shape[1]]).sum()

    score = response(component.root, coarse, row, column)
    for weights, (top, left), (yy, y, xx, x) in component.parts:
        score += max(
            response(weights, fine, 2 * row + top + dy, 2 * column + left + dx)
            - (yy * dy**2 + y * dy + xx * dx**2 + x * dx)
            for dy in range(-4, 5)
            for dx in range(-4, 5)
        )
    return score
