"""Collect a track's internal state for display."""

import math

import numpy as np

from elfie.engines.registry import LOCAL
from elfie.identity.fusion import PATCHES, ScoreFusion
from elfie.identity.local.matcher import LocalMatcher
from elfie.identity.templates import TemplateSet
from elfie.lightfield.features import PATCH, convert_to_image
from elfie.pipeline.results import FilterDiagnostics
from elfie.pipeline.track_identity import TrackIdentity
from elfie.tracking.kernels import ROLL, X, Y
from elfie.tracking.track import Track

_EIGEN_LIGHT_FIELD_COUNT = 8


def build_diagnostics(
    track: Track, identity: TrackIdentity, fusion: ScoreFusion, templates: TemplateSet
) -> FilterDiagnostics:
    particle_filter, face, top_candidate = track.particle_filter, track.face, identity.get_posterior().top_candidate
    rendered = area_weights = None
    basis = fusion.patch_matcher.basis
    mean, *displaced = (
        basis.render_feature(coefficients, face.yaw, face.pitch)
        for coefficients in np.eye(_EIGEN_LIGHT_FIELD_COUNT + 1, basis.coefficient_count, k=-1, dtype=np.float32)
    )
    if top_candidate:
        template = templates.vectors[PATCHES][templates.names.index(top_candidate)]
        feature = basis.render_feature(basis.convert_template_to_coefficients(template), face.yaw, face.pitch)
        rendered = convert_to_image(feature, PATCH)
    if isinstance(matcher := fusion.matchers.get(LOCAL), LocalMatcher):
        features = identity.last_features.get_features(matcher)
        area_weights = matcher.compute_area_weights(features, templates.vectors[LOCAL])
    return FilterDiagnostics(
        particles=particle_filter.states[:, X : Y + 1].copy(),
        weights=particle_filter.weights.copy(),
        yaw=face.yaw,
        pitch=face.pitch,
        roll=math.degrees(particle_filter.weights @ particle_filter.states[:, ROLL]),
        observed=convert_to_image(particle_filter.best_patch, PATCH),
        top_candidate=top_candidate,
        rendered=rendered,
        area_weights=area_weights,
        eigen_light_fields=tuple(convert_to_image(feature - mean, PATCH) for feature in displaced),
    )
