"""What people do on the site: zones and lines."""
