"""How enrollment treats rotated, mislabeled and correct photos, as Markdown.

    python tests/benchmarks/enrollment.py BENCH [--engine NAME] [--no-clips] [--time]

BENCH was made by clips.py, real_clips.py and field_clips.py in ../shared/bench. If the gallery of family_clips.py is
copied to BENCH/gallery-families, it is measured too.
"""

import argparse
import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from accuracy import SHARED_DIRECTORY, Runner, list_photos_by_name, print_row

from elfie import Gallery
from elfie.engines.loader import load_engine
from elfie.gallery.batch import enroll_people

SUITES = ("inverted-photos", "inverted-both", "mislabeled-1of3", "mislabeled-2of4")
CORRECT_GALLERIES = ("gallery", "household", "fold-a", "fold-b", "gallery-families")


def print_photo_counts(directory, engine):
    photos_by_name = list_photos_by_name(directory)
    with TemporaryDirectory() as temporary_directory:
        results = list(enroll_people(Gallery(Path(temporary_directory, "gallery"), engine=engine), photos_by_name))
    outlier_count = sum(result.outlier_count for result in results)
    print_row(
        directory.name,
        sum(map(len, photos_by_name.values())),
        sum(bool(photo.rotation_degrees) for result in results for photo in result.added),
        outlier_count,
        sum(len(result.skipped) for result in results) - outlier_count,
        sum(bool(result.duplicate_name) for result in results),
    )


def measure_large_photo_seconds(photo_path, engine):
    """Return the median CPU time and wall time for enrolling `photo_path` enlarged to 12 megapixels."""
    image = cv2.resize(cv2.imread(str(photo_path)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
    image = cv2.add(image, np.random.default_rng(0).integers(0, 8, image.shape, np.uint8))
    durations = []
    with TemporaryDirectory() as directory:
        cv2.imwrite(f"{directory}/large.jpg", image)
        for index in range(5):
            gallery = Gallery(f"{directory}/{index}.elfie", engine=engine)
            cpu_start, wall_start = time.process_time(), time.perf_counter()
            assert gallery.enroll("Ada", f"{directory}/large.jpg").added
            durations.append((time.process_time() - cpu_start, time.perf_counter() - wall_start))
    return map(statistics.median, zip(*durations, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark_directory", metavar="BENCH", type=Path)
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--no-clips", action="store_true", help="only count photos")
    parser.add_argument("--time", action="store_true", help="also time a 12-megapixel photo")
    arguments = parser.parse_args()
    os.environ.setdefault("ELFIE_MODELS", str(SHARED_DIRECTORY / "models"))
    engine = load_engine(arguments.engine, download=False)

    print_row("gallery", "photos", "rotated", "left out as someone else", "unusable", "duplicate warnings")
    print_row(*["---"] * 6)
    for name in (*CORRECT_GALLERIES, *(f"gallery-{suite}" for suite in SUITES)):
        if (arguments.benchmark_directory / name).is_dir():
            print_photo_counts(arguments.benchmark_directory / name, engine)
    if not arguments.no_clips:
        print()
        print_row("suite", "named", "wrong")
        print_row(*["---"] * 3)
        for suite in SUITES:
            root = arguments.benchmark_directory.resolve()
            with TemporaryDirectory() as directory:
                runner = Runner(arguments.engine, Path(directory))
                scores = runner.compute_scores(root / suite, root / f"gallery-{suite}")
            print_row(suite, scores["named"], scores["wrong"])
    if arguments.time:
        photo_path = min((arguments.benchmark_directory / "gallery").glob("vidtimit-*/*"))
        cpu_seconds, wall_seconds = measure_large_photo_seconds(photo_path, engine)
        print(f"\nAn upright 12-megapixel photo: {wall_seconds:.2f} s ({cpu_seconds:.2f} s of CPU time)")


if __name__ == "__main__":
    main()
