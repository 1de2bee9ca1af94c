"""What the runtime may assume of the two networks.

The judge's `pixels` is (1, height, width, 4): RGB bytes, and a fourth that it ignores and that files of the kind
`network` lack. The steering network's is (1, height / 4, width / 4, 24): see `detector.classifiers.network.blocks`.
The height and the width are multiples of 16. `cells` is (1, height / 8, width / 8, 5): a score's logit, then the
distances in pixels from the cell's centre to its box's left, top, right and bottom.
"""

from detector.classifiers.network import cells, render

INPUT = "pixels"
OUTPUT = "cells"
STRIDE = cells.CELL
GREY = render.GREY
"""What lies outside the picture, and the zero of a network's input."""
PIXEL_UNIT = 64
READOUT_UNITS = (1.0, 32.0, 32.0, 32.0, 32.0)
"""What the last layer's outputs are multiplied by, so that it learns numbers near 1."""
SMALLEST_ORIGINAL = 13
"""The longer side of the smallest object that is learnt, in the pixels of a photo or of a simulated camera."""
