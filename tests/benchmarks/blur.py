"""What `--blur` leaves visible, as Markdown. By default it measures the crowd; also pass otb-david and otb-girl.

    python tests/benchmarks/blur.py [--mode unknown|all] [--engine ENGINE] [--no-networks] [CLIP...]

The reference is YuNet on every original frame (OpenCV's FaceDetectorYN, score 0.6), and the publishers' boxes where a
clip has them. A face is uncovered if over 10% of the ellipse in its box keeps its pixels. It is recognizable if SFace,
aligned on the original's landmarks, matches the output to the original at the network's published cosine of 0.363.
The control counts the faces that match a uniform gray crop, as very poor ones do.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from elfie import Gallery, Recognizer
from elfie.geometry import l2_normalize
from elfie.media.sources import open_source
from elfie.networks.model_files import find_model_files
from elfie.networks.sface import INPUT_SIZE, LANDMARKS, SFace
from elfie.options import BlurMode
from elfie.pipeline.blur import BlurConfig, FaceBlurrer, detect_face_boxes
from elfie.pipeline.video_export import load_blur_detector

SHARED_DIRECTORY = Path(__file__).resolve().parents[3] / "shared"
CLIPS = ("chokepoint-crowd",)
MAX_VISIBLE_FRACTION = 0.1
MATCH_COSINE = 0.363
EMBEDDING_FRAME_INTERVAL = 10


def iterate_frame_pairs(path, recognizer, detector, mode):
    """Yield each original frame and its blurred copy, before encoding."""
    config, originals = BlurConfig(), []
    blurrer = FaceBlurrer(mode, config)
    with open_source(path) as source:
        for frame in source:
            originals.append(frame.image)
            result = recognizer.update(frame.image, frame.time)
            for image, _ in blurrer.add_frame(frame.image, result, detect_face_boxes(detector, frame.image, config)):
                yield originals.pop(0), image
    for image, _ in blurrer.flush_frames():
        yield originals.pop(0), image


def is_uncovered(is_changed, box):
    x, y, width, height = map(float, box[:4])
    mask = cv2.ellipse(
        np.zeros(is_changed.shape, np.uint8), ((x + width / 2, y + height / 2), (width, height), 0), 1, -1
    )
    return mask.any() and 1 - is_changed[mask > 0].mean() > MAX_VISIBLE_FRACTION


def compute_similarities(network, original, output, landmarks):
    """Return the cosines between the original face and its output, and between it and a uniform crop."""
    transform, _ = cv2.estimateAffinePartial2D(landmarks.reshape(5, 2), LANDMARKS, method=cv2.LMEDS)
    crops = [cv2.warpAffine(image, transform, (INPUT_SIZE, INPUT_SIZE)) for image in (original, output)]
    crops.append(np.full_like(crops[0], 128))
    first, *others = (l2_normalize(network.compute_outputs(crop).embedding) for crop in crops)
    return np.array(others) @ first


def measure_clip(path, frame_pairs, networks):
    reference, network = cv2.FaceDetectorYN.create(str(networks.yunet), "", (32, 32), 0.6), SFace(networks.sface)
    truth_path = path.with_suffix(".boxes.csv")
    true_boxes = np.loadtxt(truth_path, delimiter=",") if truth_path.exists() else None
    face_count, uncovered_frames, uncovered_true_frames, cosines, hidden_fractions = 0, [], [], [], []
    for index, (original, output) in enumerate(frame_pairs):
        is_changed = (original != output).any(axis=2)
        hidden_fractions.append(is_changed.mean())
        reference.setInputSize(original.shape[1::-1])
        faces = reference.detect(original)[1]
        faces = [] if faces is None else faces
        face_count += len(faces)
        if any(is_uncovered(is_changed, face) for face in faces):
            uncovered_frames.append(index)
        if true_boxes is not None and is_uncovered(is_changed, true_boxes[index]):
            uncovered_true_frames.append(index)
        if index % EMBEDDING_FRAME_INTERVAL == 0:
            cosines += [compute_similarities(network, original, output, face[4:14]) for face in faces]
    cells = (
        path.stem,
        len(hidden_fractions),
        face_count,
        len(uncovered_frames),
        "" if true_boxes is None else len(uncovered_true_frames),
        *(f"{count} of {len(cosines)}" for count in (np.array(cosines) >= MATCH_COSINE).sum(0)),
        f"{np.mean(hidden_fractions):.0%}",
    )
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return uncovered_frames, uncovered_true_frames


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="*", default=CLIPS)
    parser.add_argument("--mode", type=BlurMode, default=BlurMode.UNKNOWN)
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--no-networks", action="store_true", help="find the faces with the engine's own detector")
    options, models = parser.parse_args(), SHARED_DIRECTORY / "models"
    print("| clip | frames | faces | frames uncovered: YuNet | true box | recognizable | control | area hidden |")
    print("| --- |" + " ---: |" * 7)
    with (
        tempfile.TemporaryDirectory() as directory,
        Gallery(Path(directory, "people.elfie"), engine=options.engine, models=models) as gallery,
    ):
        # These people are in none of the clips, so every face must be hidden.
        for person in sorted((SHARED_DIRECTORY / "data/people/cremad").iterdir())[:10]:
            gallery.enroll(person.name, sorted(person.glob("*.jpg")))
        detector = gallery.engine.detector if options.no_networks else load_blur_detector(gallery.engine, models)
        failures = {}
        for clip in options.clips:
            path = SHARED_DIRECTORY / f"data/video/{clip}.mp4"
            frame_pairs = iterate_frame_pairs(path, Recognizer(gallery), detector, options.mode)
            failures[clip] = measure_clip(path, frame_pairs, find_model_files(models))
        print("\nUncovered frames, by YuNet's boxes and by the true ones:", failures)


if __name__ == "__main__":
    main()
