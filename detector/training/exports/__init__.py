"""Reads labelled folders as labelling tools export them."""
