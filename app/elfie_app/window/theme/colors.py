"""The window's colors, named by role."""

from dataclasses import dataclass

from PyQt6.QtGui import QColor


@dataclass(frozen=True, kw_only=True)
class ColorScheme:
    """The colors of one theme. Fields with defaults are the same in both themes."""

    window: str
    surface: str
    control: str
    hover: str
    divider: str
    border: str
    text: str
    muted: str
    subtle: str
    accent_text: str
    accent_background: str
    warning: str
    warning_background: str
    danger: str
    accent: str = "#5753e0"
    accent_hover: str = "#6662ea"
    on_accent: str = "#ffffff"
    danger_fill: str = "#cf3341"
    unknown: str = "#8b919e"
    video_background: str = "#0c0d11"
    on_video: str = "#f2f3f7"
    on_video_muted: str = "#a2a8b6"
    scrim: str = "#c80c0d11"
    on_person: str = "#0c0d11"
    particle: str = "#ffe14d"
    success: str = "#2fbf7f"


LIGHT = ColorScheme(
    window="#f5f6f9",
    surface="#ffffff",
    control="#ffffff",
    hover="#e9ebf1",
    divider="#e2e4eb",
    border="#cfd3dd",
    text="#1b1d24",
    muted="#606776",
    subtle="#a0a6b3",
    accent_text="#514cd9",
    accent_background="#e7e7fd",
    warning="#935700",
    warning_background="#fdf1d7",
    danger="#c22b39",
)
DARK = ColorScheme(
    window="#17181e",
    surface="#1e2027",
    control="#292c35",
    hover="#31343f",
    divider="#2b2d37",
    border="#3c404d",
    text="#eceef3",
    muted="#9da3b2",
    subtle="#626877",
    accent_text="#9c9aff",
    accent_background="#2c2c52",
    warning="#f2bb5c",
    warning_background="#3a2f1a",
    danger="#ff8790",
)

_active_scheme = LIGHT

# Mid-tones, which suit both themes and contrast with dark text.
_PERSON_COLORS = (
    "#3f9ffa",
    "#f58a3c",
    "#2fbf7f",
    "#ea6fb4",
    "#a98af7",
    "#d9ac14",
    "#1cb8ca",
    "#f46d6d",
    "#8fba35",
    "#c4926a",
)


def get_colors() -> ColorScheme:
    """Return the active color scheme."""
    return _active_scheme


def set_colors(scheme: ColorScheme) -> None:
    """Set the active color scheme. Only `ThemeManager` calls this, and it then repaints the widgets."""
    global _active_scheme
    _active_scheme = scheme


def get_person_color(person_id: int | None) -> QColor:
    """Return the color for `person_id`, which is stable across renames and restarts. None gives gray."""
    return QColor(LIGHT.unknown if person_id is None else _PERSON_COLORS[(person_id - 1) % len(_PERSON_COLORS)])
