"""End-to-end recognition of the demo video. Run these tests after retraining."""

from collections import defaultdict

import pytest

from elfie import Gallery, Recognizer
from elfie.demo.source import NAMES, UNKNOWN_INDEX, enroll_demo_identities, open_demo
from elfie.demo.timeline import FRAME_WIDTH, compute_poses
from elfie.pipeline.results import Status

EDGE_MARGIN_PIXELS = 100  # a face closer to the frame edge is partly outside the frame


def recognize_demo(gallery):
    """Return, by identity index, the reported face or None for each frame in which the identity is fully visible."""
    recognizer = Recognizer(gallery)
    faces_by_identity = defaultdict(list)
    for frame in open_demo():
        visible_poses = compute_poses(frame.time)
        faces = {
            min(
                visible_poses, key=lambda identity_index: abs(visible_poses[identity_index].x - face.box.center[0])
            ): face
            for face in recognizer.update(frame.image, frame.time).faces
        }
        for identity_index, face in faces.items():
            assert face.name in (None, *NAMES[identity_index : identity_index + 1]), (
                f"identity {identity_index} at {frame.time:.1f} s"
            )
        for identity_index, pose in visible_poses.items():
            if EDGE_MARGIN_PIXELS < pose.x < FRAME_WIDTH - EDGE_MARGIN_PIXELS:
                faces_by_identity[identity_index].append(faces.get(identity_index))
    return faces_by_identity


def compute_status_fraction(faces, status):
    return sum(face is not None and face.status is status for face in faces) / len(faces)


@pytest.mark.parametrize("engine", ["builtin", "neural"])
def test_enrolled_identities_are_named_and_unenrolled_identity_is_unknown(engine, request):
    with Gallery(engine=request.getfixturevalue(engine)) as gallery:
        enroll_demo_identities(gallery)
        faces_by_identity = recognize_demo(gallery)
    for identity_index, name in enumerate(NAMES):
        assert compute_status_fraction(faces_by_identity[identity_index], Status.NAMED) > 0.85, name
    assert compute_status_fraction(faces_by_identity[UNKNOWN_INDEX], Status.UNKNOWN) > 0.6


def test_enrollment_reports_progress_and_is_idempotent(builtin):
    progress_calls = []
    with Gallery(engine=builtin) as gallery:
        enroll_demo_identities(gallery, lambda *arguments: progress_calls.append(arguments))
        enroll_demo_identities(gallery)
        assert {person.name: person.photo_count for person in gallery.people()} == dict.fromkeys(NAMES, 3)
    assert progress_calls == [(done, len(NAMES)) for done in range(1, len(NAMES) + 1)]
