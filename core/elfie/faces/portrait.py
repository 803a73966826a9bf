"""Extract the crop that a gallery stores, and its thumbnail."""

from elfie.array_types import Image
from elfie.faces.face import Face, Portrait
from elfie.faces.warping import CropSpec, invert_affine
from elfie.geometry import compose_affine

_PORTRAIT_CROP = CropSpec(224, 224, 1.8)
_THUMBNAIL_CROP = CropSpec(128, 128, 1.4, y_offset=-0.08)


def extract_portrait(image: Image, face: Face) -> Portrait:
    crop = _PORTRAIT_CROP.extract_crop(image, face.affine, max_sample_count=4)
    to_crop = invert_affine(compose_affine(face.affine, _PORTRAIT_CROP.to_face))
    return Portrait(crop, face.apply_transform(to_crop), face.size)


def extract_thumbnail(portrait: Portrait) -> Image:
    return _THUMBNAIL_CROP.extract_crop(portrait.image, portrait.face.affine)
