"""Training of the network that resolves windows: data, augmentation, loss, loop and export."""
