"""Render a frontal sprite at other poses by warping it with a smooth depth map of a head."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.demo.drawing import (
    BODY_CROP,
    FACE_HEIGHT_PIXELS,
    HEAD_CROP,
    blur_image,
    evaluate_gaussian,
    make_coordinate_grid,
    make_identity_map,
    remap_image,
    sample_curve,
    smoothstep,
)
from elfie.demo.sprite import HEAD_OUTLINE, Sprite
from elfie.faces.warping import CropSpec, invert_affine
from elfie.geometry import compose_affine, make_resize_transform, make_translation

_GRID_STRIDE = 2  # the warp is smooth, so it is computed on a coarse grid
_GRID_CROP = CropSpec(
    HEAD_CROP.width // _GRID_STRIDE, HEAD_CROP.height // _GRID_STRIDE, HEAD_CROP.span, HEAD_CROP.y_offset
)
_X, _Y = make_coordinate_grid(_GRID_CROP)
_IDENTITY_MAP = make_identity_map(_GRID_CROP)
_YAW_STEP_DEGREES = 2  # interval between cached yaw maps
_ROLL_PIVOT_Y = 0.4  # in face coordinates
_MAX_DISPLACEMENT = 9  # of a layer from its frontal position, in grid cells


@dataclass(frozen=True)
class Pose:
    """`x` and `y` are the pixel position of the unrotated face. Angles are in degrees, with the signs of `Face`."""

    x: int
    y: int
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0


class HeadRenderer:
    def __init__(self, sprite: Sprite) -> None:
        self._back, self._body, self._head = (
            np.rint(layer_image).astype(np.uint8) for layer_image in (sprite.back, sprite.body, sprite.head)
        )
        self._head_bounds = _get_grid_bounds(self._head)
        self._back_bounds = _get_grid_bounds(self._back) if self._back.any() else None

    def draw_pose(self, canvas: Image, pose: Pose) -> None:
        """Draw the sprite at `pose` onto the BGRA `canvas`, clipped to its bounds."""
        rotation = np.asarray(cv2.getRotationMatrix2D((0, _ROLL_PIVOT_Y), pose.roll, 1), float)
        roll_map = np.asarray(
            cv2.transform(
                _IDENTITY_MAP,
                compose_affine(invert_affine(_GRID_CROP.to_face), compose_affine(rotation, _GRID_CROP.to_face)),
            ),
            np.float32,
        )
        if self._back_bounds:
            pixel_map = np.asarray(
                cv2.transform(roll_map, make_resize_transform(_GRID_STRIDE, _GRID_STRIDE)), np.float32
            )
            _blend_layer(canvas, *_warp_layer(self._back, pixel_map, self._back_bounds), pose)
        _blend_layer(canvas, self._body, BODY_CROP.to_face, pose)
        _blend_layer(canvas, *_warp_layer(self._head, _compute_pose_map(roll_map, pose), self._head_bounds), pose)


def _get_grid_bounds(layer_image: Image) -> tuple[slice, slice]:
    """Return the row and column slices of the coarse grid that `layer_image` can cover at any pose."""
    rows, columns = (
        slice(
            max(int(opaque_indices.min()) // _GRID_STRIDE - _MAX_DISPLACEMENT, 0),
            int(opaque_indices.max()) // _GRID_STRIDE + _MAX_DISPLACEMENT,
        )
        for opaque_indices in layer_image[..., 3].nonzero()
    )
    return rows, columns


def _warp_layer(layer_image: Image, coarse_map: FloatArray, bounds: tuple[slice, slice]) -> tuple[Image, FloatArray]:
    """Return `layer_image` warped by `coarse_map` within `bounds`, and the result's pixel-to-face transform."""
    rows, columns = bounds
    pixel_map = np.asarray(cv2.resize(coarse_map[bounds], None, fx=_GRID_STRIDE, fy=_GRID_STRIDE), np.float32)
    return remap_image(layer_image, pixel_map), compose_affine(
        HEAD_CROP.to_face, make_translation(_GRID_STRIDE * columns.start, _GRID_STRIDE * rows.start)
    )


def _compute_pose_map(roll_map: FloatArray, pose: Pose) -> FloatArray:
    """Return the frontal pixel coordinates for each grid point of `roll_map`, at the yaw and pitch of `pose`."""
    step_index, fraction = divmod(pose.yaw / _YAW_STEP_DEGREES, 1)
    lower_maps, upper_maps = (_compute_yaw_map(_YAW_STEP_DEGREES * (int(step_index) + offset)) for offset in (0, 1))
    yaw_map, depth = (
        np.asarray(cv2.addWeighted(lower, 1 - fraction, upper, fraction, 0))
        for lower, upper in zip(lower_maps, upper_maps, strict=True)
    )
    pitch_map = roll_map.copy()
    pitch_map[..., 1] += remap_image(depth, roll_map) * float(
        np.sin(np.radians(pose.pitch)) * FACE_HEIGHT_PIXELS / _GRID_STRIDE
    )
    return remap_image(yaw_map, pitch_map)


@cache
def _compute_yaw_map(yaw: int) -> tuple[FloatArray, FloatArray]:
    """Return the frontal pixel coordinates and the depth of each grid point in the view at `yaw` degrees."""
    angle, frontal_depth = np.radians(abs(yaw)), _compute_depth_map()
    # The silhouette of a round head has constant width, so only the interior is foreshortened.
    projected_x = _X * (1 - (1 - np.cos(angle)) * smoothstep(frontal_depth, 0, 0.3)) + frontal_depth * np.sin(angle)
    # Self-occlusion: a point that projects left of an earlier point in its row is not visible.
    projected_x = np.maximum.accumulate(projected_x, 1)
    x, depth = (
        np.array([np.interp(_X[0], *row) for row in zip(projected_x, values, strict=True)])
        for values in (_X, frontal_depth)
    )
    if yaw > 0:
        x, depth = -x[:, ::-1], depth[:, ::-1]
    yaw_map = (np.dstack([x, _Y]) - HEAD_CROP.to_face[:, 2]) * FACE_HEIGHT_PIXELS
    return yaw_map.astype(np.float32), depth.astype(np.float32)


@cache
def _compute_depth_map() -> FloatArray:
    """Return the depth of each frontal grid point, in face heights in front of the ear plane."""
    outline = sample_curve(HEAD_OUTLINE)
    half_width = np.interp(np.clip(_Y, -0.45, 0.3), outline[:, 1], outline[:, 0]) + 0.03
    horizontal_profile = np.maximum(1 - (_X / half_width) ** 2, 0) ** 0.75
    vertical_profile = np.maximum(1 - (np.minimum(_Y + 0.3, 0) / 0.56) ** 2, 0) ** 0.7 * (
        1 - 0.2 * smoothstep(_Y, 0.25, 0.55)
    )
    nose = 0.11 * evaluate_gaussian(_X, 0 * _Y, 0.085, 1) * smoothstep(_Y, -0.3, 0.03) * smoothstep(_Y, 0.12, 0.02)
    mouth = 0.02 * evaluate_gaussian(_X, _Y - 0.2, 0.13, 0.1)
    eye_sockets = 0.025 * evaluate_gaussian(abs(_X) - 0.13, _Y + 0.19, 0.1, 0.08)
    return blur_image(0.28 * horizontal_profile * vertical_profile + nose + mouth - eye_sockets, 1.2)


def _blend_layer(canvas: Image, layer_image: Image, to_face: FloatArray, pose: Pose) -> None:
    left, top = (
        int(np.floor(corner)) for corner in to_face[:, 2] * FACE_HEIGHT_PIXELS + (pose.x + 0.75, pose.y + 0.75)
    )
    destination = canvas[
        max(top, 0) : max(top + len(layer_image), 0), max(left, 0) : max(left + layer_image.shape[1], 0)
    ]
    if destination.size:
        source = layer_image[max(-top, 0) :, max(-left, 0) :][: destination.shape[0], : destination.shape[1]]
        inverse_alpha = cv2.merge([cv2.bitwise_not(cv2.extractChannel(source, 3))] * 4)
        cv2.add(cv2.multiply(destination, inverse_alpha, scale=1 / 255), source, dst=destination)
