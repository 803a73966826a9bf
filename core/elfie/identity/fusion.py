"""Combine an engine's matchers into one likelihood ratio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from elfie.geometry import l2_normalize
from elfie.identity.calibration import Calibration
from elfie.identity.features import FaceFeatures
from elfie.identity.local.areas import AreaSpaces, extract_face_crop, split_areas
from elfie.identity.matchers import LightFieldMatcher, Matcher
from elfie.identity.probe import Probe
from elfie.identity.templates import Template, TemplateSet
from elfie.parallel import map_in_threads

PATCHES = "patches"
"""The matcher whose scores on a live track come from the particle filter (Eq. 8), not from probes."""


@dataclass(frozen=True, eq=False)
class ScoreFusion:
    """`matchers` identify people; the first is the primary matcher.

    `continuity_matcher` detects that a track's face was replaced, and `patch_matcher` guides the particle filter.
    Either may also be one of `matchers`.
    """

    matchers: Mapping[str, Matcher[Any]]
    continuity_matcher: LightFieldMatcher
    patch_matcher: LightFieldMatcher
    area_spaces: AreaSpaces
    calibration: Calibration
    has_costly_matcher: bool
    """True if only informative probes should be extracted."""

    @property
    def template_matchers(self) -> Mapping[str, Matcher[Any]]:
        """The matchers that have a vector in a `Template`, in the order in which those are stored."""
        return {PATCHES: self.patch_matcher, **self.matchers}

    def build_template(self, photos: Sequence[FaceFeatures]) -> Template:
        vectors = {}
        for name, matcher in self.template_matchers.items():
            # Extraction runs in threads, because a network releases the interpreter lock.
            with map_in_threads(partial(FaceFeatures.get_features, matcher=matcher), photos) as features:
                low_resolution = (photo.low_resolution.get_features(matcher) for photo in photos)
                vectors[name] = matcher.build_template(list(features), low_resolution).astype(np.float32)
        return Template(len(photos), vectors)

    def extract_probe(self, face: FaceFeatures, templates: TemplateSet) -> Probe:
        statistics = {
            name: matcher.compute_statistic(face.get_features(matcher), templates.vectors[name])
            for name, matcher in self.matchers.items()
        }
        embedding, patch_embedding = (
            matcher.compute_embedding(face.get_features(matcher))
            for matcher in (self.continuity_matcher, self.patch_matcher)
        )
        areas = self.area_spaces.project_areas(split_areas(extract_face_crop(face.aligned_face)))
        return Probe(embedding, patch_embedding, l2_normalize(areas), statistics, face.aligned_face.degradations)
