"""The widgets and painting functions that the views share."""
