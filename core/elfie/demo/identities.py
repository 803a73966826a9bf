"""The names and appearances of the demo identities."""

from functools import cache

from elfie.demo import hair
from elfie.demo.face_model import FACE_MODEL_SCHEMA, FaceModel
from elfie.demo.renderer import HeadRenderer
from elfie.demo.sprite import AppearanceSpec, draw_sprite
from elfie.serialization import load_archive
from elfie_resources import RESOURCE_DIRECTORY

FACE_MODEL_FILE_NAME = "cast.npz"

NAMES = ("Maple", "Cedar", "Willow", "Birch")
"""Names of the enrolled identities, by identity index."""

UNKNOWN_INDEX = len(NAMES)
"""Index of the one identity that is not enrolled."""

_APPEARANCES = (
    AppearanceSpec((0.0, 1.2), (138, 168, 218), hair.LONG, hair_color=(34, 52, 104), shirt_color=(128, 124, 44)),
    AppearanceSpec((-2.2, -0.6), (74, 102, 152), hair.CROPPED, hair_color=(26, 27, 32), shirt_color=(70, 164, 218)),
    AppearanceSpec((-1.4, 1.2), (96, 130, 184), hair.CURLY, hair_color=(28, 33, 46), shirt_color=(92, 100, 200)),
    AppearanceSpec(
        (0.6, -1.0), (152, 176, 224), hair.SIDE_PARTING, hair_color=(72, 108, 146), shirt_color=(150, 100, 66)
    ),
    AppearanceSpec((0.6, 0.8), (160, 188, 228), hair.BOB, hair_color=(44, 40, 42), shirt_color=(150, 106, 130)),
)
_SEEDS = (11, 23, 53, 77, 118)  # selected for appearance, and for low SFace similarity to the unknown identity
_COEFFICIENT_SCALE = 0.75  # larger coefficients cause texture artifacts


@cache
def _load_face_model() -> FaceModel:
    return load_archive(FaceModel, RESOURCE_DIRECTORY / FACE_MODEL_FILE_NAME, FACE_MODEL_SCHEMA)


@cache
def get_renderer(identity_index: int) -> HeadRenderer:
    coefficients = _COEFFICIENT_SCALE * _load_face_model().sample_distinct_coefficients(_SEEDS)[identity_index]
    return HeadRenderer(draw_sprite(_load_face_model(), coefficients, _APPEARANCES[identity_index]))
