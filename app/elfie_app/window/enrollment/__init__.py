"""The dialog that adds a person or edits their name and photos."""
