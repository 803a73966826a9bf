"""How often a track keeps its name after its face is replaced by another person's, as Markdown.

    python tests/benchmarks/swaps.py BENCH      where BENCH was made by ../shared/bench/clips.py

This is a harder variant of the `handover` suite: each enrolled person's clip is spliced with four other people's.
"""

import argparse
import json
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from elfie import Gallery, Recognizer
from elfie.media.sources import open_source

MODEL_DIRECTORY = Path(__file__).resolve().parents[3] / "shared/models"
FPS = 15
PRE_SWAP_FRAME_COUNT, POST_SWAP_FRAME_COUNT = 18, 16
TOLERANCE_FRAME_COUNT = 3
TRANSITION_FRAME_COUNT = 6


def blend_wipe(old, new, fraction):
    edge = int(200 + 240 * fraction)
    return np.hstack([new[:, :edge], old[:, edge:]])


def blend_dissolve(old, new, fraction):
    return cv2.addWeighted(old, 1 - fraction, new, fraction, 0)


CASES = {
    "cut": ("talk", "talk", None),
    "cut, dim": ("dim", "dim", None),
    "cut, far": ("far", "far", None),
    "cut, both covered": ("covered", "covered", None),
    "cut to a covered face": ("talk", "covered", None),
    "wipe over 0.4 s": ("talk", "talk", blend_wipe),
    "dissolve over 0.4 s": ("talk", "talk", blend_dissolve),
}


def read_clips(suite):
    for truth_path in sorted(suite.glob("*.truth.json")):
        [[person, _]] = json.loads(truth_path.read_text())["frames"][0]
        with open_source(truth_path.with_suffix("").with_suffix(".avi")) as source:
            yield person, [frame.image for frame in islice(source, PRE_SWAP_FRAME_COUNT + POST_SWAP_FRAME_COUNT)]


def has_stale_name(recognizer, person, old, new, blend_frames):
    """Return whether `person` is still named over 0.2 s after the transition, or None if unnamed just before it."""
    step_count = TRANSITION_FRAME_COUNT if blend_frames else 0
    transition_frames = [
        blend_frames(old[PRE_SWAP_FRAME_COUNT + step], new[PRE_SWAP_FRAME_COUNT + step], (step + 1) / (step_count + 1))
        for step in range(step_count)
    ]
    images = old[:PRE_SWAP_FRAME_COUNT] + transition_frames + new[PRE_SWAP_FRAME_COUNT + step_count :]
    recognizer.reset()
    is_named = [
        any(face.name == person for face in recognizer.update(image, index / FPS).faces)
        for index, image in enumerate(images)
    ]
    if not is_named[PRE_SWAP_FRAME_COUNT - 1]:
        return None
    return any(is_named[PRE_SWAP_FRAME_COUNT + step_count + TOLERANCE_FRAME_COUNT :])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark_directory", metavar="BENCH", type=Path)
    parser.add_argument("--engines", nargs="+", default=["neural", "builtin"])
    parser.add_argument("--replacement-count", type=int, default=4, help="for each enrolled clip")
    arguments = parser.parse_args()
    benchmark_directory, rng = arguments.benchmark_directory, np.random.default_rng(0)
    with (
        TemporaryDirectory() as temporary_directory,
        Gallery(Path(temporary_directory, "people.elfie"), models=MODEL_DIRECTORY) as gallery,
    ):
        for directory in sorted((benchmark_directory / "gallery").iterdir()):
            gallery.enroll(directory.name, sorted(directory.iterdir()))
        recognizers = [Recognizer(gallery, engine) for engine in arguments.engines]
        print(f"| change | {' | '.join(arguments.engines)} |\n| --- |{' ---: |' * len(recognizers)}")
        for label, (old_suite, new_suite, blend_frames) in CASES.items():
            replacement_clips = list(read_clips(benchmark_directory / new_suite))
            swaps = [
                (person, old, replacement_clips[index][1], blend_frames)
                for person, old in read_clips(benchmark_directory / old_suite)
                for index in rng.permutation(len(replacement_clips))[: arguments.replacement_count]
                if person and replacement_clips[index][0] != person
            ]
            outcomes = [[has_stale_name(recognizer, *swap) for swap in swaps] for recognizer in recognizers]
            cells = [f"{results.count(True)} of {len(results) - results.count(None)}" for results in outcomes]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
