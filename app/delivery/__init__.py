"""Takes events to webhooks and MQTT brokers: at least once, and in order."""
