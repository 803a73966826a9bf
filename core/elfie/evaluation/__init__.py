"""Evaluation of recognition accuracy on labeled clips."""
