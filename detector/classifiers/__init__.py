"""Classifiers: each answers the two questions of `detector.seam`."""
