"""Makes the model files. The runtime never imports this package."""
