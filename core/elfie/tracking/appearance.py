"""The expected appearance of a particle's patch, and the patch's identity embedding."""

from itertools import product

import cv2
import numpy as np

from elfie.array_types import FloatArray, IntArray
from elfie.geometry import l2_normalize
from elfie.lightfield.basis import LightFieldBasis, Observation
from elfie.lightfield.features import PATCH
from elfie.tracking.kernels import compute_robust_distances

_MAX_PIXEL_COST = 2.0  # bounds the effect of an occlusion
_FORGETTING_FACTOR = 0.9  # of a track's normal equations, per image

LIKELIHOOD_PIXELS = np.flatnonzero(np.indices((PATCH.height, PATCH.width)).sum(0) % 3 == 0)
"""The pixels of a patch at which Eq. 2 is evaluated. Adjacent pixels are correlated, so a third of them suffices."""


class ViewTable:
    """The pixel light-field for both signs of yaw, so that the particles in one view need one matrix product."""

    def __init__(self, basis: LightFieldBasis) -> None:
        self.basis = basis
        views = basis.views
        yaws = np.concatenate([-views.yaws[:0:-1], views.yaws])
        self._yaw_edges, self._pitch_edges = ((nodes[1:] + nodes[:-1]) / 2 for nodes in (yaws, views.pitches))
        poses = list(product(yaws.tolist(), views.pitches.tolist()))
        stored_views = [next(views.get_interpolation_weights(*pose)) for pose in poses]
        self.precisions = np.array([basis.compute_precision(*pose) for pose in poses], np.float32)

        def unpack_views(arrays: FloatArray) -> FloatArray:
            return np.array([views.mirror_feature(arrays[view], side) for view, _, side in stored_views], np.float32)

        self.means = unpack_views(basis.means)
        self.fields = unpack_views(basis.axes @ basis.fields)
        self.filters = unpack_views(basis.axes @ basis.filters * basis.embedding_scales)
        # Pixels with a high variance within a view are background or hair.
        stability = np.ascontiguousarray(unpack_views(basis.variances)[:, LIKELIHOOD_PIXELS]) ** -2
        self.pixel_weights = stability / stability.sum(1, keepdims=True)

    def find_nearest_views(self, yaws: FloatArray, pitches: FloatArray) -> IntArray:
        columns, rows = self._yaw_edges.searchsorted(yaws), self._pitch_edges.searchsorted(pitches)
        return columns * (len(self._pitch_edges) + 1) + rows


class AppearanceModel:
    """A track's own light-field, estimated by Algorithm 1 from its detections.

    It needs no gallery, so unknown people are tracked equally well. It is updated only from detections, because updates
    from the filter's own estimates would let the track drift onto the background.
    """

    def __init__(self, table: ViewTable, observation: Observation) -> None:
        self._table = table
        coefficient_count = table.basis.coefficient_count
        self._precision, self._information_vector = (
            np.zeros((coefficient_count, coefficient_count), np.float32),
            np.zeros(coefficient_count, np.float32),
        )
        self._expected = np.empty_like(table.pixel_weights)
        self.add_observation(observation)

    def add_observation(self, observation: Observation) -> None:
        table, basis = self._table, self._table.basis
        view = int(table.find_nearest_views(np.array([observation.yaw]), np.array([observation.pitch]))[0])
        information_vector = (observation.feature - table.means[view]) @ table.filters[view] / basis.embedding_scales
        self._precision = _FORGETTING_FACTOR * self._precision + table.precisions[view]
        self._information_vector = _FORGETTING_FACTOR * self._information_vector + information_vector
        self._coefficients = basis.solve_coefficients(self._precision, self._information_vector)
        # The residual (lighting, expression, hair) persists between frames, so it is added to every view.
        self._residual = observation.feature - self._render_view(view)
        self._weights = table.pixel_weights[view]
        self._expected[view], self._rendered_views = observation.feature[LIKELIHOOD_PIXELS], {view}
        local_error = cv2.blur((self._residual**2).reshape(PATCH.height, PATCH.width), (7, 7)).ravel()
        self._visibility = np.minimum(1, 1.5 * (local_error.mean() + 1e-6) / (local_error + 1e-6))

    def compute_distances(self, patches: FloatArray, views: IntArray) -> FloatArray:
        """Return each patch's distance over `LIKELIHOOD_PIXELS`: 0 for the last observation, about 1 if unrelated."""
        for view in set(views.tolist()) - self._rendered_views:
            self._expected[view] = (self._render_view(view) + self._residual)[LIKELIHOOD_PIXELS]
            self._rendered_views.add(view)
        return compute_robust_distances(patches, self._expected, views, self._weights, _MAX_PIXEL_COST)

    def compute_embeddings(self, patches: FloatArray, view: int) -> FloatArray:
        """Return `LightFieldBasis.compute_probe_embedding` of `patches` (..., pixels), discounting occluded pixels."""
        return l2_normalize((patches - self._table.means[view]) * self._visibility @ self._table.filters[view])

    def _render_view(self, view: int) -> FloatArray:
        rendered: FloatArray = self._table.means[view] + self._table.fields[view] @ self._coefficients
        return rendered
