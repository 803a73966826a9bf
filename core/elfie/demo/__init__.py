"""Synthetic identities, for running Elfie without a camera or photos."""
