"""Trains the helmet and vest network."""
