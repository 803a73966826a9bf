"""Validate and compare people's names."""

import unicodedata

from elfie.errors import ElfieError

MAX_NAME_LENGTH = 200

# These reorder the text that follows them, so a name could corrupt the line that displays it.
_BIDI_CONTROLS = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})


def normalize_name(name: str) -> str:
    """Return `name` as it is stored: in NFC, with single spaces. Raise `ElfieError` if it is invalid."""
    if not isinstance(name, str):
        raise ElfieError(f"name must be a string, got {type(name).__name__}")
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if len(name) > MAX_NAME_LENGTH:
        raise ElfieError(f"the name {name[:20]!r}... is too long (the limit is {MAX_NAME_LENGTH} characters)")
    if any(unicodedata.category(c) in ("Cc", "Cs") or unicodedata.bidirectional(c) in _BIDI_CONTROLS for c in name):
        raise ElfieError(f"the name {name!r} contains a character that cannot be shown")
    if not get_name_key(name):
        raise ElfieError("a name cannot be empty")
    return name


def get_name_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing, invisible characters or Unicode form."""
    visible = "".join(c for c in name if unicodedata.category(c) != "Cf")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", visible).casefold())
    return " ".join(folded.split())
