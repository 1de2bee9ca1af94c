"""The report of a period: its figures, how they are gathered, and its page."""
