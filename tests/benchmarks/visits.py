"""Measures the window's resident memory over a simulated day of visits, and prints JSON.

    python tests/benchmarks/visits.py [--visits 2000] [--remember]

Detection and tracking are replaced by a script, so that the day takes under a minute. Everything after them is real:
templates and portraits of visitors, matching, events, notifications, the history and the lists. A quarter of the visits
are by enrolled people. Every other one becomes a new visitor, which is the worst case. It needs Linux.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from history import add_people, isolate_environment, open_idle_window, wait_until

SAMPLE_COUNT = 10
FRAME_OFFSETS_SECONDS = (0.0, 0.6, 1.2)


class ScriptedRecognizer:
    """The part of `Recognizer` that `VisitorMatcher` uses. Each track has a new noisy copy of a synthetic face."""

    strictness = "balanced"

    def __init__(self):
        from elfie.demo.source import render_photo
        from elfie.engines.loader import load_engine
        from elfie.faces.portrait import extract_portrait

        self.engine, self._rng = load_engine("builtin"), np.random.default_rng(0)
        image = render_photo(0)
        self._template_portrait = extract_portrait(image, self.engine.detect_faces(image)[0])

    def start_track(self):
        from elfie.faces.aligned_face import AlignedFace
        from elfie.faces.face import Portrait
        from elfie.identity.features import FaceFeatures

        source = self._template_portrait
        image = source.image ^ self._rng.integers(0, 4, source.image.shape, np.uint8)
        self._portrait = Portrait(image, source.face, source.original_size)
        self._features = [FaceFeatures(AlignedFace.from_image(image, source.face))]

    def best_portraits(self, track):
        return [self._portrait]

    def get_probe_features(self, track):
        return self._features


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visits", type=int, default=2000)
    parser.add_argument("--remember", action="store_true", help='with "Remember visitors" on')
    options = parser.parse_args()
    with isolate_environment() as directory:
        names = add_people(directory / "gallery.elfie", 20)
        print(json.dumps(simulate_day(names, options), indent=2))


def get_resident_megabytes():
    return round(int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024, 1)


def simulate_day(names, options):
    from elfie import Result, Status, TrackedFace
    from elfie.faces.thumbnail import encode_thumbnail
    from elfie.geometry import Box
    from elfie.history.store import HistoryQuery
    from elfie.visitors.matcher import VisitorConfig, VisitorMatcher
    from elfie_app.window.session.capture_thread import CapturedFrame
    from elfie_app.window.session.recognition_thread import RecognitionUpdate

    window, app = open_idle_window()
    session, recognizer = window.session, ScriptedRecognizer()
    wait_until(app, lambda: session.source.state.error_message)
    session.visitors_model.set_remembering(options.remember)
    session.arrival_alerts.set_visitors_included(True)
    window.window_actions.show_visitors.trigger()
    matcher = VisitorMatcher(recognizer, session.galleries.visitors, config=VisitorConfig(return_prior=1e-300))
    captured_frame = CapturedFrame(None, 0.0, 0, "Door", is_live=True, is_mirrored=False)
    day_start, samples = time.monotonic() - 86_400, []
    for track in range(1, options.visits + 1):
        recognizer.start_track()
        name = None if track % 4 else names[track // 4 % len(names)]
        status, posterior = (Status.NAMED, {name: 0.99}) if name else (Status.UNKNOWN, {})
        face = TrackedFace(track, Box(0, 0, 99, 99), 0, 0, name, status, posterior, 1 - sum(posterior.values()))
        crops = {track: encode_thumbnail(recognizer.best_portraits(track)[0])} if name else {}
        for offset_seconds in FRAME_OFFSETS_SECONDS:
            result = Result(0, day_start + 86_400 * (track - 1) / options.visits + offset_seconds, (face,))
            update = RecognitionUpdate(result, 0, 0, 0.0, 0.0, None, matcher.update(result).numbers, crops)
            session.frame_model.updated.emit(update, captured_frame)
        app.processEvents()
        if track % max(options.visits // SAMPLE_COUNT, 1) == 0:
            samples.append(get_resident_megabytes())
    visitors = session.galleries.visitors.get_visitors()
    window.close()
    return {
        "resident_megabytes": samples,
        "second_half_growth_megabytes": round(samples[-1] - samples[len(samples) // 2 - 1], 1),
        "visitors_created": visitors[-1].number,
        "visitors_kept": len(visitors),
        "sightings_stored": sum(1 for _ in session.sighting_history.history.iterate_sightings(HistoryQuery())),
    }


if __name__ == "__main__":
    main()
