"""What the service keeps in its data folder."""
