"""Publishing presence to an MQTT broker."""
