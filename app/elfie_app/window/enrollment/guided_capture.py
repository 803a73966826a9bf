"""Guided capture: requests three poses and selects a sharp frame with open eyes for each."""

from dataclasses import dataclass

from elfie.faces.face import Portrait
from elfie.faces.quality import QualityIssue

HOLD_SECONDS = 0.5
_MAX_PREFERRED_YAW = 55
_MIN_RELATIVE_EYE_CONTRAST = 0.6  # of the highest so far; below it the eyes are taken to be closed
_MAX_HOLD_SECONDS = 2.0  # a pose or the lighting may lower the eye contrast too, so the wait is bounded


@dataclass(frozen=True)
class CaptureStep:
    """One pose, in degrees of yaw. `direction` is -1 for the user's left, a negative yaw in an unmirrored frame."""

    name: str
    prompt: str
    direction: int
    min_yaw: float
    max_yaw: float


STEPS = (
    CaptureStep("Straight", "Look straight at the camera", 0, -12, 12),
    CaptureStep("Left", "Turn slowly to your left", -1, -180, -20),
    CaptureStep("Right", "Turn slowly to your right", 1, 20, 180),
)
_QUALITY_HINTS = {
    QualityIssue.SMALL: "Move closer",
    QualityIssue.BLURRED: "Hold still",
    QualityIssue.DARK: "It is too dark: face a light",
}


@dataclass(frozen=True, eq=False)
class FrameAssessment:
    """The detection result for one frame. `portrait` is None if the frame has no primary face."""

    time: float
    face_count: int
    portrait: Portrait | None = None
    quality_issues: tuple[QualityIssue, ...] = ()
    sharpness: float = 0.0
    eye_contrast: float = 1.0


class GuidedCapture:
    """The capture state machine. It accepts the pending steps in any order."""

    def __init__(self) -> None:
        self.pending_steps = list(STEPS)
        self.hint = ""
        self._active_step: CaptureStep | None = None
        self._assessments: list[FrameAssessment] = []
        self._max_eye_contrast = 0.0

    @property
    def current_step(self) -> CaptureStep | None:
        return self._active_step or next(iter(self.pending_steps), None)

    @property
    def hold_fraction(self) -> float:
        """The fraction of HOLD_SECONDS for which the active pose has been held, in [0, 1]."""
        return (
            min(abs(self._assessments[-1].time - self._assessments[0].time) / HOLD_SECONDS, 1.0)
            if self._assessments
            else 0.0
        )

    def add_assessment(self, assessment: FrameAssessment) -> tuple[CaptureStep, Portrait] | None:
        """Return the step and its best portrait if `assessment` completes a step, otherwise None."""
        portrait = assessment.portrait
        if portrait is None:
            self.hint = "One person at a time, please" if assessment.face_count else "No face in view"
            # The detector misses some turned faces, so a gap shorter than HOLD_SECONDS does not reset the hold.
            if assessment.face_count or not (
                self._assessments and 0 <= assessment.time - self._assessments[-1].time < HOLD_SECONDS
            ):
                self._active_step, self._assessments = None, []
            return None
        self.hint = _QUALITY_HINTS[assessment.quality_issues[0]] if assessment.quality_issues else ""
        if not assessment.quality_issues:
            self._max_eye_contrast = max(self._max_eye_contrast, assessment.eye_contrast)
        step = next(
            (pending for pending in self.pending_steps if pending.min_yaw <= portrait.face.yaw <= pending.max_yaw), None
        )
        if step is not self._active_step:
            self._active_step, self._assessments = step, []
        if step is None or assessment.quality_issues:
            return None
        self._assessments.append(assessment)
        if self.hold_fraction < 1:
            self.hint = "Hold it there"
            return None
        best = max(self._assessments, key=_get_ranking_key)
        has_closed_eyes = best.eye_contrast < _MIN_RELATIVE_EYE_CONTRAST * self._max_eye_contrast
        if has_closed_eyes and abs(assessment.time - self._assessments[0].time) < _MAX_HOLD_SECONDS:
            self.hint = "Keep your eyes open"
            return None
        self.pending_steps.remove(step)
        self._active_step, self._assessments = None, []
        return step, best.portrait or portrait


def _get_ranking_key(assessment: FrameAssessment) -> tuple[bool, float]:
    """Rank frames with abs(yaw) <= _MAX_PREFERRED_YAW first, as they show both eyes, and then by image detail."""
    shows_both_eyes = assessment.portrait is not None and abs(assessment.portrait.face.yaw) <= _MAX_PREFERRED_YAW
    return shows_both_eyes, assessment.sharpness * assessment.eye_contrast
