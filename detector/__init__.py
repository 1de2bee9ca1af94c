"""Pixels in, detections out. No network, no clock."""
