"""What the runtime may assume of the network.

`pixels` is (1, height, width, 3), RGB bytes, with sides that are multiples of 16. `cells` is (1, height / 8, width / 8,
5): a score's logit, then the distances in pixels from the cell's centre to its box's left, top, right and bottom.
"""

from detector.classifiers.network import render, sightings

INPUT = "pixels"
OUTPUT = "cells"
STRIDE = sightings.CELL
GREY = render.GREY
"""What lies outside the picture, and the zero of the network's input."""
PIXEL_UNIT = 64
BOX_UNIT = 32.0
SMALLEST, LARGEST = 22.0, 180.0
"""The longer sides, in pixels, of the objects that the network learns."""
SMALLEST_ORIGINAL = 20
"""The same in a photo, which may be enlarged."""
