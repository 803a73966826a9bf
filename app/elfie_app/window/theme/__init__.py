"""Colors, fonts, icons and the light and dark themes."""
