"""How many cameras this box carries."""
