"""Deformable part models as star cascades, under particle windows (Chu and Hsu). See docs/dpm.md."""

from detector.classifiers.dpm.model import Dpm
from detector.classifiers.dpm.reading import read_latentsvm, read_mat

__all__ = ["Dpm", "read_latentsvm", "read_mat"]
