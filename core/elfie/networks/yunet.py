"""YuNet, the face detection network (Wu, Peng and Yu, 2023)."""

from pathlib import Path

import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.networks.runtime import open_session

STRIDES = (8, 16, 32)


class YuNet:
    def __init__(self, path: Path) -> None:
        self._session = open_session("yunet", path)
        self._output_names = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "kps")]

    def detect_candidates(self, image: Image, min_score: float) -> tuple[FloatArray, FloatArray]:
        """Return the landmarks (n, 5, 2) and scores (n,) of all anchors above `min_score`. A face has several."""
        height, width = image.shape[:2]
        padded_height, padded_width = (-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width))
        batch = np.zeros((1, 3, padded_height, padded_width), np.float32)
        batch[0, :, :height, :width] = image.transpose(2, 0, 1)
        outputs = self._session.run(self._output_names, {"input": batch})
        landmarks, scores = [], []
        for level, stride in enumerate(STRIDES):
            classes, objects, offsets = outputs[3 * level : 3 * level + 3]
            squared_scores = (classes * objects).ravel()
            anchors = np.flatnonzero(squared_scores > min_score**2)
            rows, columns = np.divmod(anchors, padded_width // stride)
            cells = np.array([columns, rows]).T[:, None]
            landmarks.append((offsets[0, anchors].reshape(-1, 5, 2) + cells) * stride)
            scores.append(squared_scores[anchors])
        return np.concatenate(landmarks), np.sqrt(np.concatenate(scores))
