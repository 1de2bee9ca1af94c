"""Streams: their specs, the worker processes that search them, and the supervisor of those."""
