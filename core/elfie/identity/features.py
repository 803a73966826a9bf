"""The features of one face, extracted at most once for each matcher."""

from functools import cached_property
from typing import Any

from elfie.faces.aligned_face import AlignedFace
from elfie.identity.matchers import Matcher


class FaceFeatures:
    def __init__(self, aligned_face: AlignedFace) -> None:
        self.aligned_face = aligned_face
        self._by_matcher: dict[Matcher[Any], Any] = {}

    def get_features[Features](self, matcher: Matcher[Features]) -> Features:
        if matcher not in self._by_matcher:
            self._by_matcher[matcher] = matcher.extract_features(self.aligned_face)
        features: Features = self._by_matcher[matcher]
        return features

    def release_frame(self) -> None:
        """Keep the extracted features and the face's region, but not the frame that they came from."""
        self.aligned_face = self.aligned_face.discard_image()

    @cached_property
    def low_resolution(self) -> FaceFeatures:
        """The features of a simulated low-resolution copy, which templates include."""
        return FaceFeatures(self.aligned_face.simulate_low_resolution())
