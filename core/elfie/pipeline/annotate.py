"""Drawing results on frames."""

from contextlib import suppress
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from elfie.array_types import Image
from elfie.formatting import format_probability
from elfie.pipeline.results import Result, Status, TrackedFace

STATUS_COLORS = {Status.NAMED: (110, 215, 70), Status.CHECKING: (60, 190, 250), Status.UNKNOWN: (190, 190, 190)}
_TEXT_COLOR = (20, 20, 20)
# These are usual on Linux, macOS and Windows; the last cover East Asian scripts.
_FONT_FILES = (
    "DejaVuSans.ttf",
    "Arial Unicode.ttf",
    "segoeui.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
    "malgun.ttf",
)
_MAX_NAME_LENGTH = 40
_MIN_TEXT_SIZE = 12


type _Rectangle = tuple[int, int, int, int]  # x, y, width, height


def annotate(frame: Image, result: Result) -> Image:
    """Return a BGR copy of `frame`, which may be gray, with a box and a label on each face of `result`.

    No label covers the box of another face.
    """
    image = cast(Image, cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)) if frame.ndim == 2 else frame.copy()
    height, width = image.shape[:2]
    text_size = max(_MIN_TEXT_SIZE, min(height, width) // 30)
    boxes = [cast(_Rectangle, tuple(round(value) for value in face.box)) for face in result.faces]
    for face, (x, y, box_width, box_height) in zip(result.faces, boxes, strict=True):
        cv2.rectangle(
            image, (x, y), (x + box_width, y + box_height), STATUS_COLORS[face.status], max(2, text_size // 8)
        )
    label_rectangles: list[_Rectangle] = []
    for index, face in enumerate(result.faces):
        other_boxes = boxes[:index] + boxes[index + 1 :]
        labels = [
            _render_label(format_label(face), size, STATUS_COLORS[face.status])[:height, :width]
            for size in (text_size, max(_MIN_TEXT_SIZE, text_size // 2))
        ]
        candidates = [
            (label, rectangle) for label in labels for rectangle in _list_label_positions(label, boxes[index], image)
        ]
        label, rectangle = min(
            candidates,
            key=lambda candidate: [
                _compute_overlap_area(candidate[1], obstacles)
                for obstacles in (other_boxes, label_rectangles, [boxes[index]])
            ],
        )
        _paste_label(image, label, rectangle, other_boxes)
        label_rectangles.append(rectangle)
    return image


def _list_label_positions(label: Image, box: _Rectangle, image: Image) -> list[_Rectangle]:
    """Return rectangles for `label` within `image`, in order of preference: above, below, beside and inside `box`."""
    x, y, box_width, box_height = box
    height, width = label.shape[:2]
    aligned_xs = x, x + box_width - width, x + (box_width - width) // 2
    corners = [(left, top) for top in (y - height, y + box_height) for left in aligned_xs]
    corners += [(x + box_width, y), (x - width, y), *((left, y + box_height - height) for left in aligned_xs)]
    max_left, max_top = image.shape[1] - width, image.shape[0] - height
    return [(min(max(left, 0), max_left), min(max(top, 0), max_top), width, height) for left, top in corners]


def _compute_overlap_area(rectangle: _Rectangle, obstacles: list[_Rectangle]) -> int:
    x, y, width, height = rectangle
    return sum(
        max(min(x + width, left + other_width) - max(x, left), 0)
        * max(min(y + height, top + other_height) - max(y, top), 0)
        for left, top, other_width, other_height in obstacles
    )


def _paste_label(image: Image, label: Image, rectangle: _Rectangle, excluded_boxes: list[_Rectangle]) -> None:
    x, y, width, height = rectangle
    mask = np.ones((height, width), np.uint8)
    for left, top, box_width, box_height in excluded_boxes:
        cv2.rectangle(mask, (left - x, top - y, box_width, box_height), 0, cv2.FILLED)
    np.copyto(image[y : y + height, x : x + width], label, where=mask[..., None] > 0)


def format_label(face: TrackedFace) -> str:
    if face.name is None:
        return face.status.capitalize()
    name = face.name if len(face.name) <= _MAX_NAME_LENGTH else f"{face.name[:_MAX_NAME_LENGTH]}..."
    return f"{name}  {format_probability(face.posterior.get(face.name, 0.0))}"


@lru_cache(maxsize=256)
def _render_label(text: str, size: int, color: tuple[int, int, int]) -> Image:
    font = _select_font(text, size)
    margin = size // 3
    label = PIL.Image.new("RGB", (round(font.getlength(text)) + 2 * margin, size + 2 * margin), color)
    ImageDraw.Draw(label).text((margin, label.height / 2), text, fill=_TEXT_COLOR, font=font, anchor="lm")
    return np.asarray(label)


def _select_font(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Return the installed font with the fewest missing glyphs for `text`."""

    def count_missing_glyphs(font: ImageFont.FreeTypeFont | ImageFont.ImageFont) -> int:
        placeholder = bytes(font.getmask("\uffff"))
        return sum(bytes(font.getmask(character)) == placeholder for character in set(text) - {" "})

    return min(_load_fonts(size), key=count_missing_glyphs)


@lru_cache(maxsize=4)
def _load_fonts(size: int) -> list[ImageFont.FreeTypeFont | ImageFont.ImageFont]:
    fonts = []
    for name in _FONT_FILES:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
    return [*fonts, ImageFont.load_default(size)]
