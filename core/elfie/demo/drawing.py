"""Drawing primitives in face coordinates. A layer is a float BGRA image in [0, 255] with premultiplied alpha."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from elfie.array_types import FloatArray, Image
from elfie.faces.warping import CropSpec, invert_affine
from elfie.geometry import transform_points

FACE_HEIGHT_PIXELS = 170
"""Distance from hairline to chin."""

HEAD_CROP = CropSpec(256, 336, 336 / FACE_HEIGHT_PIXELS, y_offset=0.0)
BODY_CROP = CropSpec(360, 340, 340 / FACE_HEIGHT_PIXELS, y_offset=0.8)

Color = tuple[int, int, int]
Points = Sequence[tuple[float, float]]

_FRACTION_BIT_COUNT = 4


def make_coordinate_grid(crop_spec: CropSpec) -> tuple[FloatArray, FloatArray]:
    """Return the face coordinates x and y of each pixel, each (height, width)."""
    (step, _, left), (_, _, top) = crop_spec.to_face
    x, y = np.meshgrid(left + step * np.arange(crop_spec.width), top + step * np.arange(crop_spec.height))
    return x.astype(np.float32), y.astype(np.float32)


def make_identity_map(crop_spec: CropSpec) -> FloatArray:
    """Return the (height, width, 2) `pixel_map` for which `remap_image` is the identity."""
    return np.dstack(np.meshgrid(np.arange(crop_spec.width), np.arange(crop_spec.height))).astype(np.float32)


def blur_image(image: FloatArray, sigma: float) -> FloatArray:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)


def extrapolate_masked(image: FloatArray, mask: FloatArray, sigma: float) -> FloatArray:
    """Extend `image` beyond `mask` (height, width) by normalized convolution with a Gaussian of `sigma` pixels."""
    mask = mask + 1e-6
    return blur_image(image * mask[..., None], sigma) / blur_image(mask, sigma)[..., None]


def remap_image(image: FloatArray | Image, pixel_map: FloatArray, interpolation: int = cv2.INTER_LINEAR) -> Image:
    """Sample `image` at the pixel coordinates in `pixel_map` (height, width, 2), replicating its border."""
    return cv2.remap(image, pixel_map, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def smoothstep(value: FloatArray, start: float, end: float) -> FloatArray:
    """Interpolate with a cubic Hermite curve from 0 at `start` to 1 at `end`. `start` may exceed `end`."""
    fraction = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(fraction * fraction * (3 - 2 * fraction))


def evaluate_gaussian(x: FloatArray, y: FloatArray, radius_x: float, radius_y: float) -> FloatArray:
    """Return exp(-(x / `radius_x`)² - (y / `radius_y`)²)."""
    return np.asarray(np.exp(-np.minimum((x / radius_x) ** 2 + (y / radius_y) ** 2, 30)))


def sample_curve(control_points: Points, point_count: int = 48) -> FloatArray:
    """Return `point_count` evenly spaced points on the curve that Chaikin's algorithm makes of `control_points`."""
    polyline = np.array(control_points, float)
    for _ in range(3):
        subdivided = (
            np.stack([3 * polyline[:-1] + polyline[1:], polyline[:-1] + 3 * polyline[1:]], 1).reshape(-1, 2) / 4
        )
        polyline = np.vstack([polyline[:1], subdivided[1:-1], polyline[-1:]])
    arc_lengths = np.append(0, np.hypot(*np.diff(polyline, axis=0).T).cumsum())
    return np.stack(
        [np.interp(np.linspace(0, arc_lengths[-1], point_count), arc_lengths, column) for column in polyline.T], 1
    )


def _to_fixed_point(crop_spec: CropSpec, points: FloatArray) -> Image:
    return np.asarray(
        np.rint(transform_points(invert_affine(crop_spec.to_face), points) * 2**_FRACTION_BIT_COUNT), np.int32
    )


def draw_symmetric_mask(crop_spec: CropSpec, right_half: Points) -> FloatArray:
    """Return the mask of a smooth shape that is symmetric about x = 0, with outline `right_half` for x ≥ 0."""
    half_outline = sample_curve(right_half, 96)
    mask = np.zeros((crop_spec.height, crop_spec.width), np.uint8)
    outline = _to_fixed_point(crop_spec, np.vstack([half_outline, half_outline[::-1] * (-1, 1)]))
    cv2.fillPoly(mask, [outline], 255, cv2.LINE_AA, _FRACTION_BIT_COUNT)
    return blur_image(mask.astype(np.float32) / 255, 0.6)


def draw_strokes(crop_spec: CropSpec, polylines: Iterable[tuple[FloatArray, float]]) -> tuple[FloatArray, FloatArray]:
    """Rasterize (points, lightness in [0, 2]) pairs. Return the premultiplied lightness and the alpha."""
    supersampled_spec = CropSpec(2 * crop_spec.width, 2 * crop_spec.height, crop_spec.span, crop_spec.y_offset)
    canvas = np.zeros((supersampled_spec.height, supersampled_spec.width, 3), np.uint8)
    for polyline, lightness in polylines:
        cv2.polylines(
            canvas,
            [_to_fixed_point(supersampled_spec, polyline)],
            False,
            (127 * lightness, 255),
            1,
            cv2.LINE_AA,
            _FRACTION_BIT_COUNT,
        )
    downsampled = cv2.resize(canvas, (crop_spec.width, crop_spec.height), interpolation=cv2.INTER_AREA).astype(
        np.float32
    )
    return downsampled[..., 0] / 127, downsampled[..., 1] / 255


def make_layer(color: FloatArray, alpha: FloatArray) -> FloatArray:
    return np.dstack([np.clip(color, 0, 255) * alpha[..., None], 255 * alpha]).astype(np.float32)


def shade_color(color: Color, lightness: FloatArray) -> FloatArray:
    """Scale `color` by `lightness`, increasing saturation where `lightness` < 1, as in shadows on skin and hair."""
    base_color = np.array(color, np.float32)
    lightness = np.maximum(lightness, 0)[..., None]
    return np.asarray(base_color * lightness ** (1 + 0.6 * (1 - base_color / base_color.max()) * (lightness < 1)))


def composite_layers(*layers: FloatArray) -> FloatArray:
    """Alpha-composite `layers`, given from back to front."""
    result = layers[0]
    for upper_layer in layers[1:]:
        result = upper_layer + result * (1 - upper_layer[..., 3:] / 255)
    return result
