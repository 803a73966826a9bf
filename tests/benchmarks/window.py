"""Times the real window on a fake 720p, 30 fps camera that replays a video, and prints the metrics as JSON.

    python tests/benchmarks/window.py VIDEO --gallery FILE [--engine NAME] [--seconds 20] [--cold] [--minimized]

It needs a display (xvfb-run will do). The gallery should hold the person in the video. Launch times count from just
before the window's process is started. The frames are scaled beforehand and kept as JPEG, as a webcam sends them, so
the CPU time includes decoding. It excludes the display server's own work.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from footprint import get_peak_megabytes

WIDTH, HEIGHT, FPS = 1280, 720, 30
MAX_FRAME_COUNT = 450
WARM_UP_SECONDS = 2
TIMEOUT_SECONDS = 90
TICK_MILLISECONDS = 5
STEADY_TICK_MILLISECONDS = 1000  # frequent ticks would add to the CPU time


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--gallery", type=Path)
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--seconds", type=float, default=20, help="the duration of the measurement, after the warm-up")
    parser.add_argument("--cold", action="store_true", help="start with an empty numba cache")
    parser.add_argument("--minimized", action="store_true", help="minimize the window once it shows a name")
    parser.add_argument("--inside", action="store_true", help="show the diagnostics panel")
    parser.add_argument("--frames", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    return measure_window(options) if options.frames else run_in_subprocess(options)


def run_in_subprocess(options):
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_frames(options.video, Path(temporary_directory))
        environment = os.environ | {"XDG_CONFIG_HOME": temporary_directory + "/config"}
        if options.cold:
            environment["NUMBA_CACHE_DIR"] = temporary_directory + "/numba"
        command = [sys.executable, __file__, *sys.argv[1:], "--frames", temporary_directory]
        return subprocess.run([*command, "--launched", repr(time.time())], env=environment).returncode


def write_frames(video, directory):
    import cv2
    import PIL.Image
    import PIL.ImageOps

    from elfie.media.sources import open_source

    with open_source(video) as source:
        for frame in islice(source, MAX_FRAME_COUNT):
            image = PIL.Image.fromarray(cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB))
            PIL.ImageOps.pad(image, (WIDTH, HEIGHT)).save(directory / f"{frame.index:04}.jpg", subsampling="4:2:2")


class ReplayDevice:
    """A fake OpenCV capture device. It alternates forward and reverse playback, so that motion is continuous."""

    def __init__(self, directory):
        files = sorted(directory.glob("*.jpg"))
        self._files = files + files[-2:0:-1]
        self._start = time.monotonic()

    def grab(self):
        self._index = int((time.monotonic() - self._start) * FPS) + 1
        time.sleep(max(self._start + self._index / FPS - time.monotonic(), 0))
        return True

    def retrieve(self):
        import cv2

        return True, cv2.imread(str(self._files[self._index % len(self._files)]))

    def get(self, _):
        return FPS

    def release(self):
        pass


class WindowMonitor:
    """Records the window's paints, and runs a timer on the GUI thread to measure stalls during the launch."""

    def __init__(self, window, options):
        from PyQt6.QtCore import Qt, QTimer

        self.window, self.options, self.frame_model = window, options, window.session.frame_model
        self.first_frame = self.first_name = self.measurement_start = self.start_cpu_seconds = self.last_tick = None
        self.latencies, self.longest_stall = [], 0.0
        self.record_paint, self.frame_model.stats.record_paint = self.frame_model.stats.record_paint, self.on_paint
        self.timer = QTimer(window)
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.on_tick)
        self.timer.start(TICK_MILLISECONDS)

    def get_elapsed_seconds(self):
        return time.time() - self.options.launched

    def on_paint(self, captured_frame):
        self.record_paint(captured_frame)
        self.first_frame = self.first_frame or self.get_elapsed_seconds()
        if any(face.name for face in self.frame_model.faces):
            self.first_name = self.first_name or self.get_elapsed_seconds()
        if self.measurement_start:
            self.latencies.append(time.monotonic() - captured_frame.capture_time)

    def on_tick(self):
        now = self.get_elapsed_seconds()
        if self.first_frame and not self.measurement_start:
            self.longest_stall = max(self.longest_stall, now - (self.last_tick or now))
            self.last_tick = now
        if self.options.minimized and self.first_name and not self.window.isMinimized():
            self.window.showMinimized()
        if self.measurement_start is None and now > (self.first_name or TIMEOUT_SECONDS) + WARM_UP_SECONDS:
            self.measurement_start, self.start_cpu_seconds = now, time.process_time()
            self.timer.setInterval(STEADY_TICK_MILLISECONDS)
        elif self.measurement_start and now > self.measurement_start + self.options.seconds:
            self.print_metrics(now - self.measurement_start)
            self.timer.stop()
            self.window.close()

    def print_metrics(self, seconds):
        import numpy as np

        engine = self.window.session.engines.engine
        metrics = {
            "engine": engine and engine.name,
            "cores": round((time.process_time() - self.start_cpu_seconds) / seconds, 3),
            "frames_per_second": round(len(self.latencies) / seconds, 1),
            "capture_to_paint_p95_ms": round(1000 * float(np.percentile(self.latencies or [np.nan], 95)), 1),
            "longest_stall_ms": round(1000 * self.longest_stall, 1),
            "launch_to_first_frame_s": round(self.first_frame, 2),
            "launch_to_first_name_s": self.first_name and round(self.first_name, 2),
            "peak_memory_mb": round(get_peak_megabytes()),
        }
        print(json.dumps(metrics, indent=2), flush=True)


def measure_window(options):
    """Repeat the steps of `launch.run` with a fake camera and a WindowMonitor."""
    from elfie_app.window.launch import open_window, run_event_loop
    from elfie_app.window.qt_startup import start_qt

    app = start_qt()
    from elfie.media.cameras import CameraSource
    from elfie_app.window.session.session import Session
    from elfie_app.window.session.source_spec import ReopenableSpec, SourceKind

    camera = ReopenableSpec(SourceKind.CAMERA, "Replay", lambda: CameraSource(ReplayDevice(options.frames), "Replay"))
    window = open_window(app, Session(camera, options.gallery, options.engine, None))
    window.window_actions.diagnostics.setChecked(options.inside)
    window.monitor = WindowMonitor(window, options)
    return run_event_loop(app, window)


if __name__ == "__main__":
    sys.exit(main())
