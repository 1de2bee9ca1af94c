"""Plain validated models, which every process shares."""
