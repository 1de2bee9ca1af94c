"""The dashboard: static files with no build step, and what only it needs from the service."""
