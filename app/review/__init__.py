"""Runs a stream's rules over recordings, with no service, and writes a page of their incidents."""
