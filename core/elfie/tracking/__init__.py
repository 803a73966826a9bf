"""Multi-face tracking: a particle filter per face, and the scheduling of the detector."""
