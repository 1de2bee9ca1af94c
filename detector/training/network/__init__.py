"""Training of the `person` model's network: data, augmentation, loss, loop and export."""
