"""Finding ONVIF cameras, and asking one for the addresses of its streams."""
