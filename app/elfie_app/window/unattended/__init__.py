"""The tray icon, and the settings for notifications and MQTT."""
