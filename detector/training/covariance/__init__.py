"""Training of the `covariance` model."""
