"""Train the model files on a dataset of face photos."""
