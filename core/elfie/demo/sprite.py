"""Draw the frontal sprite of one identity: a face from `FaceModel`, with procedural ears, hair and clothes."""

from dataclasses import dataclass

import cv2
import numpy as np

from elfie.array_types import FloatArray
from elfie.demo import hair
from elfie.demo.drawing import (
    BODY_CROP,
    FACE_HEIGHT_PIXELS,
    HEAD_CROP,
    Color,
    Points,
    blur_image,
    composite_layers,
    draw_symmetric_mask,
    evaluate_gaussian,
    extrapolate_masked,
    make_coordinate_grid,
    make_identity_map,
    make_layer,
    remap_image,
    shade_color,
    smoothstep,
)
from elfie.demo.face_model import MODEL_CROP, FaceModel, make_face_mask
from elfie.faces.warping import invert_affine
from elfie.geometry import transform_points

HEAD_OUTLINE: Points = [
    (0, -0.74),
    (0.2, -0.73),
    (0.37, -0.56),
    (0.39, -0.25),
    (0.38, -0.02),
    (0.345, 0.2),
    (0.25, 0.36),
    (0.11, 0.462),
    (0, 0.465),
]
"""Control points of the right half of the mean head outline."""

_X, _Y = make_coordinate_grid(HEAD_CROP)
_LIGHT_SKIN_COLOR = (140, 170, 220)  # BGR
_SHAPE_GAIN = 1.4  # compensates for flow smoothing, which reduces the shape differences between identities
_EYE_X, _EYE_Y = 0.176, -0.197


@dataclass(frozen=True)
class AppearanceSpec:
    """The fixed attributes of an identity. `traits` are the coefficients of `FaceModel.trait_modes`; colors are BGR."""

    traits: tuple[float, float]
    skin_color: Color
    hairstyle: hair.Hairstyle
    hair_color: Color
    shirt_color: Color


@dataclass(frozen=True, eq=False)
class Sprite:
    """Three layers, from back to front. `body` covers `BODY_CROP`; `back` and `head` cover `HEAD_CROP`."""

    back: FloatArray
    body: FloatArray
    head: FloatArray


def draw_sprite(face_model: FaceModel, coefficients: FloatArray, appearance: AppearanceSpec) -> Sprite:
    rng = np.random.default_rng(0)
    texture, flow = face_model.synthesize_face(np.array(appearance.traits), coefficients)
    front_hair = hair.draw_hair(appearance.hairstyle.front, appearance.hair_color, rng)
    skin_layer = composite_layers(_draw_ears(appearance.skin_color), _draw_face(texture, appearance.skin_color, rng))
    skin_layer[..., :3] *= (
        shade_color(_LIGHT_SKIN_COLOR, 1 - 0.4 * np.roll(blur_image(front_hair[..., 3] / 255, 4), 3, 0))
        / _LIGHT_SKIN_COLOR
    )
    back_hair = hair.draw_hair(appearance.hairstyle.back, appearance.hair_color, rng)
    return Sprite(
        back_hair, _draw_body(appearance, rng), _apply_face_shape(composite_layers(skin_layer, front_hair), flow)
    )


def _warp_to_head_crop(image: FloatArray) -> FloatArray:
    pixel_map = transform_points(invert_affine(MODEL_CROP.to_face), np.dstack([_X, _Y])).astype(np.float32)
    return remap_image(np.ascontiguousarray(image), pixel_map, cv2.INTER_CUBIC)


def _draw_face(texture: FloatArray, skin_color: Color, rng: np.random.Generator) -> FloatArray:
    # Many training photos are cropped just above the eyebrows, so the forehead is extrapolated.
    texture_mask = make_face_mask(_X, _Y) * smoothstep(_Y, -0.44, -0.33)
    texture = _warp_to_head_crop(texture)
    texture += 0.8 * (texture - blur_image(texture, 1.6))  # unsharp mask: averaging blurs the texture
    head_mask = draw_symmetric_mask(HEAD_CROP, HEAD_OUTLINE)
    eye_region = evaluate_gaussian(abs(_X) - 0.18, _Y + 0.24, 0.16, 0.11)
    base_texture = extrapolate_masked(texture, texture_mask * smoothstep(eye_region, 0.3, 0.05), 14)
    base_texture += 0.6 * smoothstep(_Y, -0.3, -0.45)[..., None] * (1.06 - base_texture)
    texture = base_texture + texture_mask[..., None] * (texture - base_texture)
    catchlights = evaluate_gaussian(abs(_X - 0.008) - _EYE_X, _Y - _EYE_Y + 0.012, 0.006, 0.006)
    lightness = (
        1 - 0.42 * smoothstep(blur_image(head_mask, 7), 1, 0.3) + 0.03 * blur_image(rng.standard_normal(_X.shape), 0.7)
    )
    # The sclera color is independent of the skin color.
    sclera_mask = (
        0.6
        * evaluate_gaussian(abs(_X) - _EYE_X, _Y - _EYE_Y, 0.06, 0.018)[..., None]
        * smoothstep(texture[..., :1], 0.5, 1)
    )
    color = shade_color(skin_color, lightness)
    color += sclera_mask * np.maximum(np.array(_LIGHT_SKIN_COLOR) - color, 0)
    return make_layer(texture * color + 110 * catchlights[..., None], head_mask)


def _draw_ears(skin_color: Color) -> FloatArray:
    offset_y = _Y + 0.07
    offset_x = abs(_X) - 0.39 + 0.2 * offset_y
    radius = np.hypot(offset_x / 0.046, offset_y / 0.125)
    lightness = (
        0.84
        - 0.17 * evaluate_gaussian(radius - 0.62, offset_y + 0.06, 0.16, 0.09)
        - 0.25 * evaluate_gaussian(offset_x + 0.012, offset_y, 0.025, 0.06)
    )
    return make_layer(
        shade_color(skin_color, lightness - 0.12 * smoothstep(radius, 0.8, 1)), smoothstep(radius, 1.05, 0.92)
    )


def _apply_face_shape(head: FloatArray, flow: FloatArray) -> FloatArray:
    """Warp `head` from the mean shape by `flow`, and raise the mouth corners slightly."""
    flow = _warp_to_head_crop(flow) * (_SHAPE_GAIN * FACE_HEIGHT_PIXELS * MODEL_CROP.span / MODEL_CROP.height)
    inner_mask = (make_face_mask(_X, _Y) * smoothstep(_Y, -0.5, -0.33))[..., None]
    flow = inner_mask * flow + (1 - inner_mask) * blur_image(flow * smoothstep(_Y, -0.7, -0.2)[..., None], 8)
    mouth_corners = FACE_HEIGHT_PIXELS * evaluate_gaussian(abs(_X) - 0.17, _Y - 0.17, 0.095, 0.11)
    flow += np.dstack([0.008 * np.sign(_X) * mouth_corners, -0.018 * mouth_corners])
    return np.clip(remap_image(head, (make_identity_map(HEAD_CROP) - flow).astype(np.float32), cv2.INTER_CUBIC), 0, 255)


def _draw_body(appearance: AppearanceSpec, rng: np.random.Generator) -> FloatArray:
    x, y = make_coordinate_grid(BODY_CROP)
    width_scale = 0.96 - 0.05 * appearance.traits[1]
    x = x / width_scale

    def draw_mask(outline: Points) -> FloatArray:
        return draw_symmetric_mask(BODY_CROP, [(width_scale * point_x, point_y) for point_x, point_y in outline])

    neck_mask = draw_mask([(0, -0.15), (0.29, -0.15), (0.255, 0.25), (0.225, 0.54), (0.42, 0.68), (0.4, 1), (0, 1)])
    chin_shadow = evaluate_gaussian(x, y - 0.38, 0.34, 0.2)
    shaded_skin = shade_color(appearance.skin_color, 0.95 - 0.36 * chin_shadow - 0.2 * smoothstep(abs(x), 0.08, 0.3))
    collar_outline = [(0, 0.8), (0.14, 0.79), (0.27, 0.67), (0.27, 0.55), (0.28, 0.55)]
    shirt_mask = draw_mask([*collar_outline, (0.42, 0.66), (0.8, 0.76), (0.93, 1.1), (0.96, 1.9), (0.96, 2), (0, 2)])
    collar_mask = draw_mask([*collar_outline, (0.335, 0.59), (0.33, 0.72), (0.17, 0.85), (0, 0.86)])
    shaded_skin *= 1 - 0.4 * blur_image(shirt_mask, 3)[..., None]
    arm_shadow = evaluate_gaussian(abs(x) - 0.68 + 0.05 * (y - 1.4), y - 1.7, 0.03, 0.42)
    lightness = (
        0.62
        + 0.38 * smoothstep(blur_image(shirt_mask + neck_mask * (1 - shirt_mask), 16), 0.3, 1)
        - 0.16 * smoothstep(y, 0.8, 1.8)
        - 0.22 * arm_shadow
        - 0.12 * collar_mask
        + 0.03 * blur_image(rng.standard_normal(x.shape), 0.6)
    )
    return composite_layers(
        make_layer(shaded_skin, neck_mask), make_layer(shade_color(appearance.shirt_color, lightness), shirt_mask)
    )
