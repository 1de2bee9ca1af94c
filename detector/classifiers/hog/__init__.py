"""Dalal and Triggs's detector on our own features."""

from detector.classifiers.hog.model import Hog

__all__ = ["Hog"]
