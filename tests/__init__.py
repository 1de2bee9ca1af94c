"""A regular package, because a dependency installs its own `tests` and that would win over a namespace."""
