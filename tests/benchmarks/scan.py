"""The speed, recall and memory of `elfie scan` on 720p H.264 at 30 fps, made from the actors of ../shared/data/people.

    python tests/benchmarks/scan.py actors            the 30 actors, each twice, half of them enrolled
    python tests/benchmarks/scan.py short             the same, cut to 1.2 s each, against recognition of every frame
    python tests/benchmarks/scan.py speed             wall and CPU time for the first video, one person, and a crowd
    python tests/benchmarks/scan.py memory --minutes 60      resident memory while that video repeats
    python tests/benchmarks/scan.py suite DIR GALLERY        clips with .truth.json files, against every frame

The generated videos are kept in --cache, since encoding them takes longer than scanning them. It needs ffmpeg.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from elfie import Gallery, Recognizer
from elfie.media.sources import open_source
from elfie.pipeline.sightings import SightingLog
from elfie.scan.scanner import Scanner

SHARED_DIRECTORY = Path(__file__).resolve().parents[3] / "shared"
ACTORS = sorted((SHARED_DIRECTORY / "data/people/cremad").iterdir())
ENROLLED_ACTORS = ACTORS[::2]
WIDTH, HEIGHT, FPS = 1280, 720, 30
CLIP_SIDE = 480
TOLERANCE_SECONDS = 0.1


class Appearance(NamedTuple):
    person: str
    start: float
    end: float


def write_joined_video(path, max_seconds):
    """Join every actor's first clip, then every second clip, on a textured background. Return the appearances."""
    truth_path = path.with_suffix(".json")
    if not truth_path.exists():
        rng, appearances, frame_count = np.random.default_rng(0), [], 0
        background = cv2.resize(rng.integers(60, 200, (90, 160, 3), np.uint8), (WIDTH, HEIGHT))
        command = f"ffmpeg -v error -y -f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {FPS} -i - -pix_fmt yuv420p"
        encoding = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18", str(path)]
        with subprocess.Popen(command.split() + encoding, stdin=subprocess.PIPE) as encoder:
            for clip_index in range(2):
                for actor in rng.permutation(ACTORS):
                    with open_source(sorted(actor.glob("*.mp4"))[clip_index]) as source:
                        images, source_fps = [frame.image for frame in source], source.fps
                    count = int(min(len(images) / source_fps, max_seconds) * FPS)
                    for index in range(count):
                        # The pan keeps the tracker and the decoder from idling.
                        left = 400 + round(200 * np.sin((frame_count + index) / FPS / 2))
                        frame = np.roll(background, left, axis=1)
                        clip = cv2.resize(images[int(index * source_fps / FPS)], (CLIP_SIDE, CLIP_SIDE))
                        frame[120 : 120 + CLIP_SIDE, left : left + CLIP_SIDE] = clip
                        encoder.stdin.write(frame.tobytes())
                    appearances.append((actor.name, frame_count / FPS, (frame_count + count - 1) / FPS))
                    frame_count += count
        truth_path.write_text(json.dumps(appearances))
    return [Appearance(*row) for row in json.loads(truth_path.read_text())]


def write_looped_video(directory, clip, loop_count):
    scaled_path, path = directory / f"{clip}-once.mp4", directory / f"{clip}.mp4"
    if not path.exists():
        filters = f"scale=-2:{HEIGHT},pad={WIDTH}:{HEIGHT}:-1:0,fps={FPS}"
        command = ["ffmpeg", "-v", "error", "-y"]
        encoding = ["-vf", filters, "-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", "20", scaled_path]
        subprocess.run([*command, "-i", SHARED_DIRECTORY / f"data/video/{clip}.mp4", *encoding], check=True)
        subprocess.run(
            [*command, "-stream_loop", str(loop_count - 1), "-i", scaled_path, "-c", "copy", path], check=True
        )
    return path


def compute_overlap_seconds(first, second):
    return min(first.end, second.end) - max(first.start, second.start)


def recognize_every_frame(gallery, path):
    recognizer, log = Recognizer(gallery), SightingLog()
    with open_source(path) as source:
        for frame in source:
            log.update(recognizer.update(frame.image, frame.time))
    return log.sightings


def count_recalled(references, sightings):
    """Return how many `references` of a second or more a sighting of the same name overlaps, and their number."""
    long_references = [item for item in references if item.end - item.start >= 1 - 1e-6]
    recalled = [
        any(item.name == reference.name and compute_overlap_seconds(item, reference) >= 0 for item in sightings)
        for reference in long_references
    ]
    return np.array([sum(recalled), len(recalled)])


def report_accuracy(gallery, path, appearances):
    sightings, enrolled = (
        Scanner(gallery, gallery.engine).scan_recording(path).sightings,
        {a.name for a in ENROLLED_ACTORS},
    )
    found_count, actors_by_visitor = 0, defaultdict(set)
    for appearance in appearances:
        matches = [item for item in sightings if compute_overlap_seconds(item, appearance) > TOLERANCE_SECONDS]
        expected_name = appearance.person if appearance.person in enrolled else None
        is_found = any(item.name == expected_name for item in matches)
        found_count += is_found
        if not is_found:
            print(f"missed: {appearance}")
        for item in matches:
            if item.visitor:
                actors_by_visitor[item.visitor].add(appearance.person)
    wrong_count = sum(
        compute_overlap_seconds(item, appearance) > TOLERANCE_SECONDS
        for item in sightings
        for appearance in appearances
        if item.name not in (None, appearance.person)
    )
    print(f"appearances found: {found_count} of {len(appearances)}; wrong names: {wrong_count}")
    print(f"visitors: {len({item.visitor for item in sightings} - {None})} of {len(ACTORS) - len(enrolled)}", end="; ")
    print(f"visitors with two actors: {sum(len(actors) > 1 for actors in actors_by_visitor.values())}")
    return sightings


def report_speed(gallery, path):
    gallery.load_templates(gallery.engine)
    wall_time, cpu_time = time.perf_counter(), time.process_time()
    seconds = Scanner(gallery, gallery.engine).scan_recording(path).scanned_seconds
    wall_seconds, cpu_seconds = time.perf_counter() - wall_time, time.process_time() - cpu_time
    print(f"{path.stem}, {seconds:.0f} s at {path.stat().st_size * 8e-6 / seconds:.1f} Mbit/s:", end=" ")
    print(f"{seconds / wall_seconds:.1f}× real time, {1000 * cpu_seconds / seconds:.0f} ms of CPU per second of video")


def report_memory(gallery, path, minutes, directory):
    looped_path, peaks = directory / "looped.mp4", defaultdict(float)
    command = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", path, "-t", str(60 * minutes), "-c", "copy"]
    subprocess.run([*command, looped_path], check=True)

    def record_memory(completed_count, total_count):
        megabytes = int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
        sixth = min(6 * completed_count // total_count, 5)
        peaks[sixth] = max(peaks[sixth], megabytes)

    sightings = Scanner(gallery, gallery.engine).scan_recording(looped_path, record_memory).sightings
    visitor_count = len({item.visitor for item in sightings} - {None})
    print(f"{minutes:g} minutes, {len(sightings)} sightings, {visitor_count} visitors")
    print("peak resident MB in each sixth:", *(f"{peak:.0f}" for peak in peaks.values()))


def report_suite(gallery, directory):
    counts, wrong_count = np.zeros(2, int), 0
    for truth_path in sorted(directory.glob("*.truth.json")):
        stem = truth_path.name.removesuffix(".truth.json")
        [path] = [item for item in directory.glob(f"{stem}.*") if item != truth_path]
        people = {person for frame in json.loads(truth_path.read_text())["frames"] for person, *_ in frame or ()}
        sightings = Scanner(gallery, gallery.engine).scan_recording(path).sightings
        counts += count_recalled(recognize_every_frame(gallery, path), sightings)
        wrong_count += sum(item.name not in {None, *people} for item in sightings)
    print(f"{directory.name}: {counts[0]} of {counts[1]} appearances; {wrong_count} names of someone not in the clip")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurement", choices=["actors", "short", "speed", "memory", "suite"])
    parser.add_argument("directories", nargs="*", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "elfie-scan-benchmark"))
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        Gallery(Path(directory, "people.elfie"), engine="neural", models=SHARED_DIRECTORY / "models") as gallery,
    ):
        is_suite = options.measurement == "suite"
        for person in sorted(options.directories.pop().iterdir()) if is_suite else ENROLLED_ACTORS:
            gallery.enroll(person.name, sorted(item for item in person.iterdir() if item.suffix != ".mp4"))
        if is_suite:
            for suite in options.directories:
                report_suite(gallery, suite)
            return
        options.cache.mkdir(exist_ok=True)
        is_short = options.measurement == "short"
        path = options.cache / ("short.mp4" if is_short else "actors.mp4")
        appearances = write_joined_video(path, 1.2 if is_short else np.inf)
        if options.measurement == "speed":
            report_speed(gallery, path)
            for clip, loop_count in (("vidtimit-fadg0-turning", 9), ("chokepoint-crowd", 2)):
                report_speed(gallery, write_looped_video(options.cache, clip, loop_count))
        elif options.measurement == "memory":
            report_memory(gallery, path, options.minutes, Path(directory))
        else:
            sightings = report_accuracy(gallery, path, appearances)
            if is_short:
                counts = count_recalled(recognize_every_frame(gallery, path), sightings)
                print(f"of the named appearances in every frame: {counts[0]} of {counts[1]}")


if __name__ == "__main__":
    main()
