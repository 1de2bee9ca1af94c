"""A worker process: it reads, decodes and searches streams and photos."""
