"""The live view: the video, its controls, the posterior and the particle filter's diagnostics."""
