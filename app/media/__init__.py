"""Photos and videos in, upright frames out."""
