"""Display text for durations, faces and source states, and escaping that keeps user input plain text."""

import html
import math

from elfie.formatting import format_probability
from elfie.pipeline.results import Status, TrackedFace
from elfie_app.window.session.capture_thread import SourcePhase, SourceState
from elfie_app.window.session.source_spec import SourceKind

SOURCE_ICONS = {
    SourceKind.CAMERA: "camera",
    SourceKind.STREAM: "stream",
    SourceKind.FILE: "film",
    SourceKind.DEMO: "demo",
}
_MAX_DECIMAL_COUNT = 4
_MIN_CANDIDATE_PROBABILITY = 0.02
_MIN_COMPETITOR_PROBABILITY = 0.004  # enough to withhold a name at the strictest threshold
_MIN_COMPETITOR_ODDS = 5  # of the second name against all others and Unknown


def format_precise_probability(probability: float) -> str:
    """Return a percentage, rounded down, with as many decimals as locate it on the plot's log-odds axis."""
    distance_percent = 100 * min(probability, 1 - probability)  # from 0% or 100%
    if distance_percent < 10**-_MAX_DECIMAL_COUNT * (1 - 1e-6):
        return ">99.9999%" if probability > 0.5 else "<0.0001%"
    decimal_count = max(math.ceil(-math.log10(distance_percent) - 1e-6), 0)
    return f"{math.floor(probability * 10 ** (decimal_count + 2) + 1e-6) / 10**decimal_count:g}%"


def format_short_probability(probability: float) -> str:
    """Like `format_precise_probability`, but with at most one decimal, so that a tag keeps its width."""
    return ">99.9%" if probability >= 0.9991 else format_probability(probability)


def format_angle(degrees: float, positive_direction: str, negative_direction: str) -> str:
    """Return the magnitude and the direction of `degrees`, as in "20° left"."""
    rounded = round(degrees)
    return f"{abs(rounded)}° {positive_direction if rounded > 0 else negative_direction}" if rounded else "0°"


def get_top_candidate(face: TrackedFace) -> str | None:
    """Return the assigned name, else the most probable one if it reaches _MIN_CANDIDATE_PROBABILITY."""
    return face.name or next(
        (name for name, probability in face.posterior.items() if probability >= _MIN_CANDIDATE_PROBABILITY), None
    )


def get_competing_names(face: TrackedFace) -> tuple[str, str] | None:
    """Return the two most probable names if `face` stays unnamed only because they share its posterior."""
    if not face.has_weak_evidence or len(face.posterior) < 2:
        return None
    (first, first_probability), (second, second_probability), *_ = face.posterior.items()
    residual_probability = 1 - first_probability - second_probability
    is_split = second_probability >= max(_MIN_COMPETITOR_PROBABILITY, _MIN_COMPETITOR_ODDS * residual_probability)
    return (first, second) if is_split else None


def format_face_label(face: TrackedFace) -> tuple[str, str]:
    """Return the text and the formatted probability to display under `face`.

    An unnamed face's label has a candidate only if that person is likelier than Unknown.
    """
    name = get_top_candidate(face)
    if face.status is Status.UNKNOWN:
        return "Unknown", format_short_probability(face.unknown)
    probability = face.posterior.get(name or "", 0.0)
    if face.name:
        return face.name, format_short_probability(probability)
    return (
        (f"Checking: {name}", format_short_probability(probability)) if probability > face.unknown else ("Checking", "")
    )


def describe_face_status(face: TrackedFace, *, has_enrolled_people: bool) -> tuple[str, str]:
    """Return a title and a detail line for the status of `face`."""
    name = get_top_candidate(face)
    if not has_enrolled_people:
        return "Unknown", "Nobody is enrolled yet. Give this face a name to begin."
    if face.status is Status.UNKNOWN:
        return "Unknown", f"{format_precise_probability(face.unknown)} sure that this is nobody enrolled"
    if name is None:
        return "Checking", "Gathering evidence"
    probability = format_precise_probability(face.posterior.get(name, 0.0))
    if face.status is Status.NAMED:
        return name, f"Recognized, {probability} sure"
    if names := get_competing_names(face):
        return "Checking", f"Either {names[0]} or {names[1]}. If they are one person, merge them."
    if face.posterior.get(name, 0.0) <= face.unknown:
        return (
            "Checking",
            f"Unknown leads, at {format_precise_probability(face.unknown)}. The nearest is {name}, at {probability}.",
        )
    hint = "Photos from this camera would help." if face.has_weak_evidence else "Not sure enough for a name."
    return "Checking", f"Perhaps {name}, at {probability}. {hint}"


def describe_source_state(state: SourceState) -> tuple[str, str, str]:
    """Return an icon name, a title and a detail text for a source that has no frames."""
    is_camera = state.kind is SourceKind.CAMERA
    match state.phase:
        case SourcePhase.NO_CAMERA:
            return "camera-off", "No camera found", state.error_message
        case SourcePhase.BLACK_FRAMES:
            return "camera-off", "The picture is black", state.error_message
        case SourcePhase.RECONNECTING:
            title = "No picture from the camera" if is_camera else "No picture from the stream"
            return "camera-off", title, f"{state.error_message}\nElfie keeps trying, and will carry on by itself."
        case SourcePhase.FAILED:
            return "warning", "This cannot be played", state.error_message
        case _:
            return (
                SOURCE_ICONS[state.kind],
                "Starting the camera…" if is_camera else "Opening…",
                "" if is_camera else state.label,
            )


def escape_tooltip(text: str) -> str:
    """Escape `text` and mark it as rich text, since tooltips have no plain-text mode."""
    return f"<qt>{html.escape(text)}</qt>"


def escape_label(text: str, max_length: int = 32) -> str:
    """Truncate `text` to `max_length` and escape &, which marks a mnemonic in buttons and menus."""
    return (text if len(text) <= max_length else text[: max_length - 1] + "…").replace("&", "&&")
