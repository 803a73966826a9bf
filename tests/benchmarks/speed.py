"""Measure Elfie's cost and the peers' in one run, and print Markdown tables.

    python tests/benchmarks/speed.py BENCH_DIRECTORY [--peer-python PYTHON] [--only PART ...]

BENCH_DIRECTORY was written by clips.py and field_clips.py in ../shared/bench. PYTHON has the dependencies of peers.py.
CPU time is summed over all threads; it includes decoding and excludes startup. The `window` part needs a display.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property, partial
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import cv2
import numpy as np
from footprint import get_peak_megabytes

from elfie import Gallery, Recognizer
from elfie.engines.loader import load_engine
from elfie.media.sources import open_source
from elfie.media.video_writer import open_video_writer
from elfie.pipeline.track_identity import TrackIdentity
from elfie.tracking.detection_scheduler import DetectionScheduler
from elfie.tracking.scene_monitor import SceneMonitor
from elfie.tracking.track import Track
from elfie.tracking.tracker import Tracker

SHARED_DIRECTORY = Path(__file__).resolve().parents[3] / "shared"
ONE_FACE_VIDEO = SHARED_DIRECTORY / "data/video/vidtimit-fadg0-turning.mp4"
CROWD_VIDEO = SHARED_DIRECTORY / "data/video/chokepoint-crowd.mp4"
ELFIE_EXECUTABLE = Path(sys.executable).with_name("elfie")
REPEAT_COUNT = 3
LARGE_GALLERY_SIZE = 10_000
MEMORY_SAMPLE_COUNT = 10
GRID_FACE_COUNTS = (1, 10, 40)
GRID_WARM_UP_FRAME_COUNT, GRID_FRAME_COUNT = 30, 300
PEER_OPTIONS = {"tracked": ["--threshold", 0.48], "sface": [], "lbph": []}
PEER_PARTS = ("tracked", "sface", "lbph")
PARTS = (
    *PEER_PARTS,
    "engines",
    "empty_scene",
    "resolution",
    "face_count",
    "large_gallery",
    "window",
    "commands",
    "enrollment",
    "memory",
    "profile",
)
# None of these methods calls another, so their times add up.
PROFILED_METHODS = {
    "scene cut detection": (SceneMonitor, "classify_frame"),
    "particle filter": (Track, "predict_state"),
    "detector, on tracks": (Tracker, "_detect_track"),
    "appearance model update": (Track, "update_with_detection"),
    "search for new faces": (DetectionScheduler, "propose_regions"),
    "verification of proposals": (Tracker, "_verify_proposal"),
    "replacement hazard": (TrackIdentity, "add_prediction"),
    "probes, Eq. 8 and Bayes filter": (Recognizer, "_update_identity"),
}


class FrameCost(NamedTuple):
    """Means over all frames."""

    cpu_milliseconds: float
    wall_milliseconds: float
    face_count: float


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def run_command(*command):
    """Run `command` and return its standard output."""
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_command_seconds(*command):
    start_time = time.perf_counter()
    run_command(*command)
    return time.perf_counter() - start_time


def decode_frames(video):
    """Yield the (image, time) pairs of `video`."""
    with open_source(video) as source:
        for frame in source:
            yield frame.image, frame.time


def letterbox_image(image, width, height):
    """Scale `image` to `height`, and pad it to `width` by replicating its left and right edges."""
    resized = cv2.resize(image, (round(image.shape[1] * height / image.shape[0]), height))
    padding = width - resized.shape[1]
    return cv2.copyMakeBorder(resized, 0, 0, padding // 2, padding - padding // 2, cv2.BORDER_REPLICATE)


def write_grid_video(grid_image, face_count, path):
    """Write 30 fps video of the first `face_count` cells of the 8×5 `grid_image`, each swaying on its own."""
    height, width = grid_image.shape[0] // 5, grid_image.shape[1] // 8
    with open_video_writer(path, 30) as writer:
        for index in range(GRID_FRAME_COUNT):
            image = np.full_like(grid_image, 120)
            for cell_index in range(face_count):
                top, left, phase = cell_index // 8 * height, cell_index % 8 * width, index / 15 + cell_index
                transform = cv2.getRotationMatrix2D((width / 2, height / 2), 5 * np.sin(0.7 * phase), 1)
                transform[:, 2] += 15 * np.sin(phase), 5 * np.cos(1.3 * phase)
                cell = np.s_[top : top + height, left : left + width]
                image[cell] = cv2.warpAffine(grid_image[cell], transform, (width, height), borderValue=(120,) * 3)
            writer.write_image(image, index / 30)


def measure_frame_cost(recognizer, frames):
    """Return the `FrameCost` of one pass over `frames`, which are (image, time) pairs."""
    recognizer.reset()
    cpu_start, wall_start = time.process_time(), time.perf_counter()
    face_counts = [len(recognizer.update(image, frame_time).faces) for image, frame_time in frames]
    cpu_seconds, wall_seconds = time.process_time() - cpu_start, time.perf_counter() - wall_start
    scale = 1000 / len(face_counts)
    return FrameCost(scale * cpu_seconds, scale * wall_seconds, statistics.mean(face_counts))


def measure_median_cost(recognizer, create_frames):
    """Return the `FrameCost` of the pass with the median CPU time. `create_frames` is called for each pass."""
    return statistics.median_low(measure_frame_cost(recognizer, create_frames()) for _ in range(REPEAT_COUNT))


def measure_video_cost(recognizer, video):
    return measure_median_cost(recognizer, partial(decode_frames, video))


def measure_stage_milliseconds(recognizer, video):
    """Return the CPU milliseconds per frame of decoding, of each of `PROFILED_METHODS`, and of the remainder."""
    decoding_start = time.process_time()
    frame_count = sum(1 for _ in decode_frames(video))
    stage_seconds = {"decoding": time.process_time() - decoding_start} | dict.fromkeys(PROFILED_METHODS, 0)

    def add_timer(stage, function):
        def call_timed(*arguments, **keywords):
            start_time = time.process_time()
            result = function(*arguments, **keywords)
            stage_seconds[stage] += time.process_time() - start_time
            return result

        return call_timed

    with ExitStack() as stack:
        for stage, (owner, method_name) in PROFILED_METHODS.items():
            stack.enter_context(patch.object(owner, method_name, add_timer(stage, getattr(owner, method_name))))
        total_milliseconds = measure_frame_cost(recognizer, decode_frames(video)).cpu_milliseconds
    milliseconds = {stage: 1000 * seconds / frame_count for stage, seconds in stage_seconds.items()}
    return milliseconds | {"other": total_milliseconds - sum(milliseconds.values())}


def sample_peak_megabytes(gallery_path, frame_count):
    """Process `frame_count` frames, and return the peak memory by frame count at `MEMORY_SAMPLE_COUNT` points."""
    recognizer, peaks = Recognizer(Gallery(gallery_path), "neural"), {}
    sample_counts = np.linspace(0, frame_count, MEMORY_SAMPLE_COUNT + 1).round()
    frames = chain.from_iterable(map(decode_frames, repeat(ONE_FACE_VIDEO)))
    for done_count, (image, _) in enumerate(islice(frames, frame_count), 1):
        recognizer.update(image, done_count / 25)
        if done_count in sample_counts:
            peaks[done_count] = get_peak_megabytes()
    return peaks


def measure_peak_megabytes(gallery_path, frame_count):
    """Run `sample_peak_megabytes` in a new process, whose peak does not include the other parts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(sample_peak_megabytes, gallery_path, frame_count).result()


def add_synthetic_people(gallery_path, engine, total_count):
    """Insert people who have only a cached template of `engine`, until the gallery has `total_count`."""
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(gallery_path)) as connection, connection:
        rows = connection.execute("SELECT vector FROM templates WHERE engine = ?", (engine.name,))
        vectors = np.array([np.frombuffer(blob, "<f4") for (blob,) in rows])
        person_count, length = vectors.shape
        for name in map(str, range(total_count - person_count)):
            # Each element comes from a random person, so the template keeps the layout and matches nobody.
            vector = vectors[rng.integers(person_count, size=length), np.arange(length)]
            person_id = connection.execute("INSERT INTO people (name, key) VALUES (?, ?)", (name, name)).lastrowid
            connection.execute(
                "INSERT INTO templates VALUES (?, ?, ?, ?)", (person_id, engine.name, engine.key, vector.tobytes())
            )


class SpeedBenchmark:
    """Has a `report_<part>` method for each of `PARTS`."""

    def __init__(self, options, temporary_directory):
        self.options, self.temporary_directory = options, temporary_directory
        self.photo_directory = options.bench_directory / "gallery"
        self.gallery_path = temporary_directory / "people.elfie"
        self.enrollment_seconds = measure_command_seconds(
            ELFIE_EXECUTABLE, "enroll", "--from", self.photo_directory, "--gallery", self.gallery_path
        )
        self.person_count = len(Gallery(self.gallery_path).people())

    def create_recognizer(self, engine_name):
        return Recognizer(Gallery(self.gallery_path), engine_name)

    @cached_property
    def scenes(self):
        """The videos of the comparisons, by label. The 720p one has each frame once, so that none is a duplicate."""
        video_720p = self.temporary_directory / "one-face-720p.mp4"
        with open_video_writer(video_720p, 30) as writer:
            for index, (image, _) in enumerate(decode_frames(ONE_FACE_VIDEO)):
                writer.write_image(letterbox_image(image, 1280, 720), index / 30)
        return {"one face": ONE_FACE_VIDEO, "one face, 720p H.264 at 30 fps": video_720p, "crowd": CROWD_VIDEO}

    def measure_peer_cost(self, peer_name, video):
        output = run_command(
            *(self.options.peer_python, SHARED_DIRECTORY / "bench/peers.py", peer_name, video),
            *("--photos", self.photo_directory, "--output", self.temporary_directory, *PEER_OPTIONS[peer_name]),
        )
        lines = (self.temporary_directory / video.parent.name / f"{video.stem}.jsonl").read_text().splitlines()
        summary, face_count = json.loads(output), statistics.mean(len(json.loads(line)["faces"]) for line in lines)
        return FrameCost(summary["cpu_ms"], summary["wall_ms"], face_count)

    def report_comparison(self, engine_name, peer_name, scenes, pair_count):
        recognizer = self.create_recognizer(engine_name)
        for label, video in scenes.items():
            # The passes alternate, because the machine's speed drifts.
            pairs = [
                (self.measure_peer_cost(peer_name, video), measure_frame_cost(recognizer, decode_frames(video)))
                for _ in range(pair_count)
            ]
            peer_cost, cost = map(statistics.median_low, zip(*pairs, strict=True))
            print_row(
                f"`{engine_name}` against `{peer_name}`: {label}",
                f"{cost.cpu_milliseconds:.2f} ms against {peer_cost.cpu_milliseconds:.2f} ms: "
                f"**{peer_cost.cpu_milliseconds / cost.cpu_milliseconds:.1f}× less**; "
                f"{1000 / cost.wall_milliseconds:.0f} fps; "
                f"{cost.face_count:.2f} faces per frame against {peer_cost.face_count:.2f}",
            )

    def report_tracked(self):
        self.report_comparison("neural", "tracked", self.scenes, REPEAT_COUNT)

    def report_sface(self):
        self.report_comparison("neural", "sface", {"one face": ONE_FACE_VIDEO, "crowd": CROWD_VIDEO}, 1)

    def report_lbph(self):
        self.report_comparison("builtin", "lbph", {"one face": ONE_FACE_VIDEO}, 1)

    def report_engines(self):
        for engine_name in ("elf", "local"):
            cost = measure_video_cost(self.create_recognizer(engine_name), ONE_FACE_VIDEO)
            print_row(f"`{engine_name}`: one face", f"{cost.cpu_milliseconds:.2f} ms")

    def report_empty_scene(self):
        rng = np.random.default_rng(0)
        background = cv2.resize(rng.uniform(40, 220, (12, 16, 3)), (640, 480), interpolation=cv2.INTER_NEAREST)
        images = [(background + rng.normal(0, 3, background.shape)).astype(np.uint8) for _ in range(20)]
        frames = [(image, index / 30) for index, image in enumerate(islice(cycle(images), 600))]
        cells = [
            f"`{name}` {measure_median_cost(self.create_recognizer(name), frames.copy).cpu_milliseconds:.2f} ms"
            for name in ("neural", "builtin")
        ]
        print_row("empty, static scene, without decoding", ", ".join(cells))

    def report_resolution(self):
        frames = list(islice(decode_frames(ONE_FACE_VIDEO), 200))
        frames_480p, frames_1080p = (
            [(letterbox_image(image, *size), frame_time) for image, frame_time in frames]
            for size in ((640, 480), (1920, 1080))
        )
        cells = []
        for engine_name in ("neural", "builtin"):
            recognizer = self.create_recognizer(engine_name)
            cost_480p, cost_1080p = (measure_median_cost(recognizer, item.copy) for item in (frames_480p, frames_1080p))
            cells.append(f"`{engine_name}` {cost_1080p.cpu_milliseconds / cost_480p.cpu_milliseconds:.2f}×")
        print_row("1080p against 480p, without decoding", ", ".join(cells))

    def report_face_count(self):
        grid_image, _ = next(decode_frames(self.options.bench_directory / "crowd/grid.mp4"))
        for face_count in GRID_FACE_COUNTS:
            write_grid_video(grid_image, face_count, video := self.temporary_directory / f"grid-{face_count}.mp4")
            recognizer, end_times, name_counts = self.create_recognizer("neural"), [], []
            for image, frame_time in decode_frames(video):
                name_counts.append(sum(bool(face.name) for face in recognizer.update(image, frame_time).faces))
                end_times.append(time.perf_counter())
            milliseconds = 1000 * np.diff(end_times[GRID_WARM_UP_FRAME_COUNT:])
            print_row(
                f"{face_count} swaying at 1080p, after the first second",
                f"{milliseconds.mean():.1f} ms: {1000 / milliseconds.mean():.0f} fps; "
                f"longest frame {milliseconds.max():.0f} ms; "
                f"{np.mean(name_counts[GRID_WARM_UP_FRAME_COUNT:]):.1f} named",
            )

    def report_large_gallery(self):
        baseline_recognizer = self.create_recognizer("neural")
        large_path = shutil.copy(self.gallery_path, self.temporary_directory / "large.elfie")
        add_synthetic_people(large_path, baseline_recognizer.engine, LARGE_GALLERY_SIZE)
        start_time = time.perf_counter()
        recognizer = Recognizer(Gallery(large_path), baseline_recognizer.engine)
        load_seconds = time.perf_counter() - start_time
        cost, baseline_cost = (measure_video_cost(item, ONE_FACE_VIDEO) for item in (recognizer, baseline_recognizer))
        megabytes = max(measure_peak_megabytes(large_path, 500).values())
        print_row(
            f"{LARGE_GALLERY_SIZE:,} people against {self.person_count}",
            f"{cost.cpu_milliseconds / baseline_cost.cpu_milliseconds:.2f}× per frame; "
            f"loads in {load_seconds:.2f} s; {megabytes:.0f} MB",
        )

    def report_window(self):
        script = Path(__file__).with_name("window.py")
        warm, minimized, cold = (
            json.loads(run_command(sys.executable, script, ONE_FACE_VIDEO, "--gallery", self.gallery_path, *options))
            for options in ([], ["--minimized"], ["--cold", "--seconds", 2])
        )
        cost_format = "{cores:.2f} of a core at {frames_per_second:.0f} fps; {peak_memory_mb} MB"
        launch_format = "{launch_to_first_frame_s} s; {launch_to_first_name_s} s"
        print_row("the window, 720p, one face, plot running", cost_format.format_map(warm))
        print_row("the same, minimized", f"{minimized['cores']:.2f} of a core")
        print_row("capture to paint, 95th percentile", f"{warm['capture_to_paint_p95_ms']:.0f} ms")
        print_row("launch to first frame; to first name", launch_format.format_map(warm))
        print_row("the same, with a cold numba cache", launch_format.format_map(cold))
        print_row(
            "the GUI thread's longest stall during the launch, warm; cold",
            f"{warm['longest_stall_ms']:.0f} ms; {cold['longest_stall_ms']:.0f} ms",
        )

    def report_commands(self):
        for arguments in (["--help"], ["people", "list", "--gallery", self.gallery_path]):
            durations = [measure_command_seconds(ELFIE_EXECUTABLE, *arguments) for _ in range(REPEAT_COUNT)]
            print_row(f"`elfie {' '.join(arguments[:2])}`", f"{statistics.median(durations):.2f} s")
        seconds = measure_command_seconds(ELFIE_EXECUTABLE, "identify", ONE_FACE_VIDEO, "--gallery", self.gallery_path)
        print_row("`elfie identify`, 16 s of video, with startup", f"{seconds:.1f} s")

    def report_enrollment(self):
        photo_path = self.temporary_directory / "large.jpg"
        image = cv2.resize(next(decode_frames(ONE_FACE_VIDEO))[0], (4000, 3000), interpolation=cv2.INTER_CUBIC)
        noise = np.random.default_rng(0).integers(0, 8, image.shape, np.uint8)
        cv2.imwrite(str(photo_path), cv2.add(image, noise))
        with Gallery(self.temporary_directory / "one.elfie", engine=load_engine("neural")) as gallery:
            start_time = time.perf_counter()
            assert gallery.enroll("large", [photo_path]).added
            print_row("enrolling a 12-megapixel photo, engine loaded", f"{time.perf_counter() - start_time:.2f} s")
        print_row(f"`elfie enroll`, {self.person_count} people, with startup", f"{self.enrollment_seconds:.1f} s")

    def report_memory(self):
        peaks = measure_peak_megabytes(self.gallery_path, self.options.memory_frame_count)
        cells = [
            f"{peaks[frame_count]:.0f} MB after {frame_count:,} frames" for frame_count in (min(peaks), max(peaks))
        ]
        print_row("peak memory, one face", ", ".join(cells))

    def report_profile(self):
        cases = [*(("neural", label) for label in self.scenes), ("builtin", "one face")]
        columns = [
            measure_stage_milliseconds(self.create_recognizer(engine_name), self.scenes[label])
            for engine_name, label in cases
        ]
        print()
        print_row("ms per frame", *(f"`{engine_name}`, {label}" for engine_name, label in cases))
        print_row("---", *["---:"] * len(cases))
        for stage in columns[0]:
            print_row(stage, *(f"{column[stage]:.2f}" for column in columns))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench_directory", type=Path)
    parser.add_argument("--peer-python", help=f"required for the parts {', '.join(PEER_PARTS)}")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--memory-frame-count", type=int, default=100_000, help="the length of the memory part")
    options = parser.parse_args()
    if options.peer_python is None and set(options.only) & set(PEER_PARTS):
        parser.error(f"--peer-python is required for the parts {', '.join(PEER_PARTS)}")
    if options.memory_frame_count < 1:
        parser.error(f"--memory-frame-count must be positive, got {options.memory_frame_count}")
    return options


def main():
    options = parse_options()
    os.environ["ELFIE_MODELS"] = str(SHARED_DIRECTORY / "models")
    with TemporaryDirectory() as temporary_directory:
        benchmark = SpeedBenchmark(options, Path(temporary_directory))
        print_row("case", "measured")
        print_row("---", "---")
        for part in sorted(options.only, key=PARTS.index):
            getattr(benchmark, f"report_{part}")()


if __name__ == "__main__":
    main()
