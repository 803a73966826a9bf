"""Eigen light-fields: a face's appearance over all views, as one vector."""
