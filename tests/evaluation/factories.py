"""Factories for predictions with known metrics."""

from pathlib import Path

from elfie.evaluation.predictions import ClipPredictions, FramePrediction

FPS = 10


def make_clip(true_name, posteriors, names=None, *, directory=None, track_ids=None):
    """Return predictions with one frame per posterior. An empty posterior is a frame without a face."""
    names, track_ids = names or [None] * len(posteriors), track_ids or [1] * len(posteriors)
    frames = [
        FramePrediction(index / FPS, posterior, 1 - sum(posterior.values()), name, track_id)
        if posterior
        else FramePrediction(index / FPS)
        for index, (posterior, name, track_id) in enumerate(zip(posteriors, names, track_ids, strict=True))
    ]
    return ClipPredictions(Path(directory or true_name or "visitor", "clip.avi"), true_name, frames)
