from dataclasses import replace

import numpy as np
import pytest

from elfie.faces.face import Face, Portrait
from elfie.faces.quality import QualityIssue
from elfie_app.window.enrollment.guided_capture import FrameAssessment, GuidedCapture


def make_assessment(time, yaw, sharpness=1.0, quality_issues=()):
    portrait = Portrait(np.zeros((1, 1, 3), np.uint8), Face(np.eye(2, 3), np.zeros((5, 2)), yaw, 0), 100)
    return FrameAssessment(time, 1, portrait, quality_issues, sharpness)


def test_completed_hold_returns_sharpest_frame():
    guided_capture, sharpest = GuidedCapture(), make_assessment(0.2, 3, sharpness=2)
    assert guided_capture.add_assessment(make_assessment(0, 0)) is guided_capture.add_assessment(sharpest) is None
    step, portrait = guided_capture.add_assessment(make_assessment(0.6, 0))
    assert (step.name, portrait) == ("Straight", sharpest.portrait)


def test_frames_with_quality_issues_are_rejected_with_hint():
    guided_capture = GuidedCapture()
    assert not any(
        guided_capture.add_assessment(make_assessment(time, 0, quality_issues=(QualityIssue.SMALL,)))
        for time in range(5)
    )
    assert guided_capture.hint == "Move closer"


def test_hold_resets_when_primary_face_is_lost():
    guided_capture = GuidedCapture()
    assert not any(
        map(
            guided_capture.add_assessment,
            [make_assessment(0, 30), FrameAssessment(0.3, face_count=2), make_assessment(0.6, 30)],
        )
    )
    assert guided_capture.add_assessment(make_assessment(1.2, 30))[0].name == "Right"


def test_half_profile_is_preferred_and_one_missed_detection_is_tolerated():
    guided_capture, half = GuidedCapture(), make_assessment(0, -40)
    assert not any(map(guided_capture.add_assessment, [half, FrameAssessment(0.3, face_count=0)]))
    assert guided_capture.add_assessment(make_assessment(0.6, -80, sharpness=2))[1] is half.portrait


def test_frame_with_open_eyes_is_preferred_to_a_sharper_blink():
    guided_capture, open_eyes = GuidedCapture(), make_assessment(0, 0)
    guided_capture.add_assessment(open_eyes)
    blink = replace(make_assessment(0.6, 0, sharpness=1.1), eye_contrast=0.5)
    assert guided_capture.add_assessment(blink)[1] is open_eyes.portrait


@pytest.mark.parametrize(("time", "eye_contrast"), [(1.9, 1.0), (3.1, 0.5)], ids=["eyes open", "timeout"])
def test_hold_is_extended_while_the_eyes_are_closed(time, eye_contrast):
    guided_capture = GuidedCapture()
    guided_capture.add_assessment(make_assessment(0, 0))
    assert not any(guided_capture.add_assessment(replace(make_assessment(t, 30), eye_contrast=0.5)) for t in (1, 1.6))
    assert guided_capture.hint == "Keep your eyes open"
    assert guided_capture.add_assessment(replace(make_assessment(time, 30), eye_contrast=eye_contrast))
