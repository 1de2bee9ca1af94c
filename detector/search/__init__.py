"""Ways to choose the windows that a classifier sees."""
