"""Storage and enrollment of people."""
