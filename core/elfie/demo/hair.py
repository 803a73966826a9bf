"""Procedural hair, drawn as individual strands because a linear model of hair is blurry."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray
from elfie.demo.drawing import (
    HEAD_CROP,
    Color,
    Points,
    blur_image,
    draw_strokes,
    draw_symmetric_mask,
    evaluate_gaussian,
    make_coordinate_grid,
    make_layer,
    sample_curve,
    shade_color,
    smoothstep,
)

Strands = Iterator[tuple[FloatArray, float]]


@dataclass(frozen=True)
class CombedHair:
    """Locks interpolated between two guide curves. Each lock covers `length_fraction` of the guides' length."""

    first_guide: Points
    second_guide: Points
    lock_count: int
    length_fraction: float = 1.0
    wave_amplitude: float = 0.004

    def mirror_horizontally(self) -> CombedHair:
        first_guide, second_guide = ([(-x, y) for x, y in guide] for guide in (self.first_guide, self.second_guide))
        return CombedHair(first_guide, second_guide, self.lock_count, self.length_fraction, self.wave_amplitude)

    def generate_strands(self, rng: np.random.Generator) -> Strands:
        first_curve, second_curve = sample_curve(self.first_guide), sample_curve(self.second_guide)
        point_count = round(self.length_fraction * len(first_curve))
        curve_parameter = np.linspace(0, 1, point_count)[:, None]
        for blend_weight in rng.permutation(np.linspace(0, 1, self.lock_count)):
            start_index = rng.integers(len(first_curve) - point_count + 1)
            lock = (first_curve + blend_weight * (second_curve - first_curve))[start_index : start_index + point_count]
            lock = lock + self.wave_amplitude * (rng.normal(size=2) * np.sin(6 * curve_parameter + rng.uniform(0, 6)))
            lightness = rng.normal(1, 0.13)
            for _ in range(9):
                strand = lock + rng.normal(0, 0.008, 2) * (1 - 0.6 * curve_parameter)
                yield strand[: round(point_count * rng.uniform(0.86, 1))], lightness * rng.normal(1, 0.15)


@dataclass(frozen=True)
class CurlyHair:
    """`curl_count` arcs of about `radius` face heights, distributed uniformly over a symmetric `outline`."""

    outline: Points
    radius: float
    curl_count: int

    def generate_strands(self, rng: np.random.Generator) -> Strands:
        mask = draw_symmetric_mask(HEAD_CROP, self.outline) > 0.5
        positions = np.dstack(make_coordinate_grid(HEAD_CROP))[mask]
        for center in rng.choice(positions, self.curl_count):
            angles = rng.uniform(0, 7) + np.linspace(0, 4.5, 8)
            arc = self.radius * rng.uniform(0.5, 1.2) * np.stack([np.cos(angles), np.sin(angles)], 1)
            yield center + arc, rng.lognormal(0, 0.35)


@dataclass(frozen=True)
class Hairstyle:
    """`front` is drawn on the head layer and rotates with it. `back` is drawn behind the head and the body."""

    front: tuple[CombedHair | CurlyHair, ...]
    back: tuple[CombedHair | CurlyHair, ...] = ()


def _make_mirrored_pair(combed_hair: CombedHair) -> tuple[CombedHair, CombedHair]:
    return combed_hair, combed_hair.mirror_horizontally()


def _make_parted_style(parting_x: float, tip_y: float, tip_x: float) -> Hairstyle:
    """Return straight hair that is parted at `parting_x` and ends at (±`tip_x`, `tip_y`)."""
    front = [
        CombedHair(
            [
                (parting_x, -0.55),
                (side * 0.16 + parting_x / 2, -0.56),
                (side * 0.34, -0.36),
                (side * 0.375, -0.1),
                (side * 0.37, 0.15),
                (side * (tip_x - 0.1), tip_y - 0.04),
            ],
            [
                (parting_x, -0.78),
                (side * 0.2, -0.84),
                (side * 0.47, -0.64),
                (side * 0.54, -0.2),
                (side * 0.57, tip_y / 2),
                (side * (tip_x + 0.08), tip_y),
            ],
            lock_count=90,
        )
        for side in (-1, 1)
    ]
    back = CombedHair(
        [(0, -0.7), (0, 0), (0, tip_y - 0.04)],
        [(0, -0.76), (0.42, -0.74), (0.52, -0.2), (0.54, tip_y / 2), (tip_x + 0.04, tip_y)],
        110,
    )
    return Hairstyle(tuple(front), _make_mirrored_pair(back))


LONG = _make_parted_style(0.02, 0.88, 0.44)
BOB = _make_parted_style(-0.13, 0.46, 0.37)

_TEMPLE_HAIR = CombedHair(
    [(0.27, -0.62), (0.32, -0.45), (0.365, -0.28), (0.372, -0.1)],
    [(0.3, -0.7), (0.43, -0.56), (0.44, -0.33), (0.4, -0.16)],
    lock_count=90,
    length_fraction=0.35,
)
SIDE_PARTING = Hairstyle(
    (
        *_make_mirrored_pair(_TEMPLE_HAIR),
        CombedHair(
            [(-0.24, -0.53), (-0.31, -0.5), (-0.36, -0.36)], [(-0.1, -0.8), (-0.36, -0.74), (-0.44, -0.42)], 70, 0.8
        ),
        CombedHair(
            [(-0.25, -0.52), (-0.12, -0.56), (0.1, -0.51), (0.27, -0.5), (0.37, -0.37)],
            [(-0.24, -0.73), (-0.1, -0.83), (0.2, -0.83), (0.41, -0.69), (0.45, -0.45)],
            lock_count=130,
            length_fraction=0.7,
            wave_amplitude=0.009,
        ),
    )
)

_CROPPED_OUTLINE = [
    (0, -0.79),
    (0.22, -0.78),
    (0.41, -0.62),
    (0.425, -0.35),
    (0.395, -0.14),
    (0.375, -0.14),
    (0.37, -0.3),
    (0.32, -0.4),
    (0.31, -0.54),
    (0.15, -0.55),
    (0, -0.55),
]
CROPPED = Hairstyle((CurlyHair(_CROPPED_OUTLINE, 0.009, 4500),))

_CURLY_BACK_OUTLINE = [(0, -0.92), (0.3, -0.91), (0.6, -0.67), (0.68, -0.3), (0.59, 0.05), (0.44, 0.24)]
CURLY = Hairstyle(
    (
        CurlyHair(
            [
                (0, -0.86),
                (0.3, -0.84),
                (0.54, -0.6),
                (0.58, -0.25),
                (0.46, -0.12),
                (0.39, -0.2),
                (0.35, -0.4),
                (0.2, -0.56),
                (0, -0.56),
            ],
            0.022,
            4000,
        ),
    ),
    (CurlyHair([*_CURLY_BACK_OUTLINE, (0, 0.25)], 0.022, 8000),),
)


def draw_hair(parts: tuple[CombedHair | CurlyHair, ...], color: Color, rng: np.random.Generator) -> FloatArray:
    """Return a layer over `HEAD_CROP`, lit from above, with a specular highlight around the crown."""
    lightness, alpha = draw_strokes(HEAD_CROP, (strand for part in parts for strand in part.generate_strands(rng)))
    # Where strands are dense, fill the gaps between them with a darker hair color.
    fill_alpha = smoothstep(blur_image(alpha, 2.5), 0.45, 0.7) * (1 - alpha)
    alpha = alpha + fill_alpha
    lightness = (lightness + 0.55 * fill_alpha) / np.maximum(alpha, 1e-3)
    x, y = make_coordinate_grid(HEAD_CROP)
    highlight = evaluate_gaussian(np.hypot(x, y + 0.22) - 0.46, y + 0.62, 0.08, 0.3) * smoothstep(abs(x), -0.1, 0.25)
    ambient_occlusion = evaluate_gaussian(x, y - 0.3, 0.42, 0.55)
    return make_layer(
        shade_color(color, lightness * (0.85 + 0.55 * highlight * lightness - 0.75 * ambient_occlusion)), alpha
    )
