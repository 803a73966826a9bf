"""Enroll a person from a few photos and name them in video."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elfie.errors import ElfieError
    from elfie.gallery.gallery import Gallery
    from elfie.options import Strictness
    from elfie.pipeline.recognizer import Recognizer
    from elfie.pipeline.results import Result, Status, TrackedFace

__all__ = ["ElfieError", "Gallery", "Recognizer", "Result", "Status", "Strictness", "TrackedFace"]

# Loaded on first use, so that listing a gallery does not wait for OpenCV and numba.
_LAZY_EXPORTS = {
    "ElfieError": "errors",
    "Gallery": "gallery.gallery",
    "Recognizer": "pipeline.recognizer",
    "Result": "pipeline.results",
    "Status": "pipeline.results",
    "Strictness": "options",
    "TrackedFace": "pipeline.results",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'elfie' has no attribute {name!r}")
    return getattr(import_module(f"elfie.{_LAZY_EXPORTS[name]}"), name)
