"""Unknown people, re-identified across tracks and numbered."""
