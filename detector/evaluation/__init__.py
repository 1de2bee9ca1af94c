"""Scores detections against labelled sets. The runtime never imports this package."""
