"""Keyframe animation of the position and head pose of each demo identity."""

from dataclasses import dataclass

import numpy as np

from elfie.demo.drawing import smoothstep
from elfie.demo.identities import UNKNOWN_INDEX
from elfie.demo.renderer import Pose

FRAME_WIDTH, FRAME_HEIGHT = 960, 540
DURATION_SECONDS = 28

_LEFT_X, _CENTER_X, _RIGHT_X = 170, 480, 790
_OFFSCREEN_LEFT_X, _OFFSCREEN_RIGHT_X = -190, 1150
_MOVE_SECONDS = 2.0
_TURN_SECONDS = 1.3


@dataclass(frozen=True)
class Animation:
    """Keyframes are (start time in seconds, target value). The last target is also the initial value, so it loops."""

    identity_index: int
    y: int
    x_keyframes: tuple[tuple[float, float], ...]
    yaw_keyframes: tuple[tuple[float, float], ...]

    def compute_pose(self, time: float) -> Pose:
        def compute_oscillation(cycle_count: int) -> float:
            phase = 2 * np.pi * (cycle_count + self.identity_index) * time / DURATION_SECONDS
            return float(np.sin(phase + 2.4 * self.identity_index))

        yaw = _interpolate_keyframes(self.yaw_keyframes, time, _TURN_SECONDS)
        return Pose(
            x=round(_interpolate_keyframes(self.x_keyframes, time, _MOVE_SECONDS)),
            y=self.y,
            yaw=yaw + 2 * compute_oscillation(8),
            pitch=3 * compute_oscillation(5) + 1.5 * compute_oscillation(11),
            roll=2.2 * compute_oscillation(4) + 0.06 * yaw,
        )


def _interpolate_keyframes(keyframes: tuple[tuple[float, float], ...], time: float, transition_seconds: float) -> float:
    start_times, targets = np.array(keyframes).T
    return float(targets[-1] + smoothstep(time - start_times, 0, transition_seconds) @ (targets - np.roll(targets, 1)))


_ANIMATIONS = (
    Animation(
        1, 278, ((1.5, _LEFT_X), (11, _OFFSCREEN_LEFT_X)), ((3.5, 0), (5.5, -26), (8, 12), (10.3, 20), (14, -12))
    ),
    Animation(
        3, 280, ((13.5, _LEFT_X), (25, _OFFSCREEN_LEFT_X)), ((15.5, 0), (18, -26), (21, 8), (24.3, 20), (26.7, -12))
    ),
    Animation(
        2, 294, ((4, _RIGHT_X), (13.5, _OFFSCREEN_RIGHT_X)), ((6, 0), (8, 26), (10.5, -6), (12.8, -20), (16, 12))
    ),
    Animation(
        UNKNOWN_INDEX,
        296,
        ((16, _RIGHT_X), (24, _OFFSCREEN_RIGHT_X)),
        ((18, 0), (20, 24), (22, 0), (23.4, -20), (26, 12)),
    ),
    Animation(
        0,
        290,
        ((0, _CENTER_X),),
        ((2, 26), (4.8, -26), (7.5, 0), (11, 20), (13, 0), (15, 28), (17.3, -28), (20.5, 0), (23, -16), (25.5, 0)),
    ),
)


def compute_poses(time: float) -> dict[int, Pose]:
    """Return the poses of the identities that are visible at `time` seconds, by identity index, from back to front."""
    all_poses = {animation.identity_index: animation.compute_pose(time) for animation in _ANIMATIONS}
    return {
        identity_index: pose
        for identity_index, pose in all_poses.items()
        if _OFFSCREEN_LEFT_X + 15 < pose.x < _OFFSCREEN_RIGHT_X - 15
    }
