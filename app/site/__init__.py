"""What people do on the site: zones, lines, schedules and the events that they raise."""
