"""The History window and the Visitors tab."""
