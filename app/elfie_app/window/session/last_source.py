"""Saves the source that is playing, and reopens it at the next start."""

import functools
import math
import time
from pathlib import Path

from elfie.credentials import KeyringError
from elfie.media import sources
from elfie.media.base import FrameSource
from elfie_app.window.session.capture_thread import SourceState
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.source_spec import (
    DEFAULT_CAMERA_LABEL,
    ReopenableSpec,
    SourceKind,
    make_default_camera_spec,
    make_source_spec,
)
from elfie_app.window.session.stream_store import load_remembered_url

_KEYRING_RETRY_SECONDS = 60.0  # each attempt may show an unlock prompt


def save_last_source(preferences: Preferences, spec: ReopenableSpec, state: SourceState) -> None:
    """Save `spec`, which is delivering frames. Only a stream's redacted label is saved, and the demo is not."""
    if spec.kind is SourceKind.DEMO:
        return
    if spec.kind is not SourceKind.CAMERA:
        location = str(spec.path.absolute()) if spec.path else spec.label
    elif spec.label != DEFAULT_CAMERA_LABEL:
        location = state.label
    else:
        # A fallback camera must not replace the one that was chosen.
        location = preferences.get_raw_text("source") if preferences.get_text("source_kind") == "camera" else ""
    preferences.set_value("source_kind", spec.kind.name.lower())
    preferences.set_raw_text("source", location)
    preferences.set_enabled("source_is_complete", spec.is_label_complete)


def load_last_source(preferences: Preferences) -> tuple[ReopenableSpec, str]:
    """Return the last source and "", or else the default camera and the reason why it is used."""
    kind, location = preferences.get_text("source_kind"), preferences.get_raw_text("source")
    camera_name = (location if kind == "camera" else "") or preferences.get_text("camera")
    reason = ""
    if kind == "file" and location:
        if Path(location).exists():
            return make_source_spec(Path(location)), ""
        reason = f"{Path(location).name} was not reopened, because it is no longer there."
    elif kind == "stream" and location:
        if preferences.is_enabled("stream_in_keyring") and preferences.get_text("stream") == location:
            return _make_remembered_stream_spec(location), ""
        if preferences.is_enabled("source_is_complete"):
            return make_source_spec(location), ""
        reason = f"{location} was not reopened, because its address is not saved. Source › Open Stream can remember it."
    return make_default_camera_spec(camera_name), reason


def _make_remembered_stream_spec(label: str) -> ReopenableSpec:
    load_url = functools.cache(functools.partial(load_remembered_url, label))
    failure_time, failure_message = -math.inf, ""

    def open_stream() -> FrameSource:
        nonlocal failure_time, failure_message
        if time.monotonic() - failure_time < _KEYRING_RETRY_SECONDS:
            raise KeyringError(failure_message)
        try:
            url = load_url()
        except KeyringError as error:
            failure_time, failure_message = time.monotonic(), str(error)
            raise
        return sources.open_source(url)

    return ReopenableSpec(SourceKind.STREAM, label, open_stream)
