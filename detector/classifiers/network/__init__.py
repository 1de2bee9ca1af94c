"""`person` and its kind: a cheap classifier steers the particles, and a network judges the windows that it retains."""

from detector.classifiers.network.model import NetworkModel

__all__ = ["NetworkModel"]
