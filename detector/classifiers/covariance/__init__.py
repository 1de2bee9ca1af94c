"""Tuzel, Porikli and Meer's cascade on covariance descriptors."""

from detector.classifiers.covariance.model import Covariance

__all__ = ["Covariance"]
