"""The streams and the worker processes, as the API's process runs them."""
