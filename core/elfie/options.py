"""User-selectable options. This module imports nothing heavy, so that `--help` stays fast."""

from enum import StrEnum

ENGINES = ("auto", "neural", "builtin", "elf", "local")


class BlurMode(StrEnum):
    """The faces that an exported video hides."""

    UNKNOWN = "unknown"
    ALL = "all"


class Strictness(StrEnum):
    """The confidence that is required to show a name."""

    RELAXED = "relaxed"
    BALANCED = "balanced"
    STRICT = "strict"

    @property
    def threshold(self) -> float:
        """The posterior probability at which a name appears."""
        return {Strictness.RELAXED: 0.8, Strictness.BALANCED: 0.95, Strictness.STRICT: 0.995}[self]
