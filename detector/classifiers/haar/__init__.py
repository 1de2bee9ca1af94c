"""Viola and Jones's detector on our own kernels: `face`, and any other OpenCV Haar cascade."""

from detector.classifiers.haar.model import Haar, read_haar

__all__ = ["Haar", "read_haar"]
