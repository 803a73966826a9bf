"""An engine is a detector and a list of matchers."""
