"""Takes events to webhooks and MQTT brokers, and messages to people: at least once, and in order."""
