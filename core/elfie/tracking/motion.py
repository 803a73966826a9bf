"""The motion model of Eq. 7."""

import math

import numpy as np

from elfie.array_types import FloatArray
from elfie.faces.face import Face
from elfie.jit import jit_compile
from elfie.tracking.kernels import ASPECT, PITCH, ROLL, SCALE, SHEAR, STATE_SIZE, VELOCITY_X, YAW, X, Y

# Standard deviations after one second, in the order of the state's columns. Lengths are in face heights.
_DIFFUSION = (0.09, 0.07, 0.1, 0.18, 0.07, 0.06, 0.0, 0.0, 20.0, 12.0)
_HEAVY_TAIL_SCALE = 3.0  # of the position noise of every fourth particle, for sudden accelerations
_VELOCITY_DECAY_SECONDS = 0.5
_VELOCITY_SMOOTHING_SECONDS = 0.08  # converts position noise to velocity noise
_DISTORTION_DECAY_SECONDS = 2.0  # of aspect and shear
_MAX_STEP_SECONDS = 0.3

# Masks of the columns that may vary. The paper's experiments used the second.
FULL_AFFINE = np.ones(STATE_SIZE)
SCALE_AND_TRANSLATION = np.isin(np.arange(STATE_SIZE), (ROLL, ASPECT, SHEAR), invert=True).astype(float)


def convert_face_to_state(face: Face, velocity: FloatArray, state_mask: FloatArray) -> FloatArray:
    (cos, _, x), (sin, _, y) = face.affine.tolist()
    state = (x, y, math.log(face.size), math.atan2(sin, cos), 0, 0, *velocity.tolist(), face.yaw, face.pitch)
    return state_mask * state


@jit_compile("void(f8[:, ::1], f8)")
def propagate_states(states: FloatArray, elapsed_seconds: float) -> None:
    """Advance `states` (n, STATE_SIZE) in place, without noise."""
    step_seconds = elapsed_seconds if elapsed_seconds < _MAX_STEP_SECONDS else _MAX_STEP_SECONDS
    for n in range(len(states)):
        for axis in range(2):
            states[n, X + axis] += step_seconds * states[n, VELOCITY_X + axis]
            states[n, VELOCITY_X + axis] *= math.exp(-step_seconds / _VELOCITY_DECAY_SECONDS)
            states[n, ASPECT + axis] *= math.exp(-step_seconds / _DISTORTION_DECAY_SECONDS)


@jit_compile("void(f8[:, ::1], f8, f8[:, ::1])")
def add_process_noise(states: FloatArray, elapsed_seconds: float, noise: FloatArray) -> None:
    """Add the process noise of `elapsed_seconds` to `states` in place. `noise` has one standard normal per element."""
    step_seconds = elapsed_seconds if elapsed_seconds < _MAX_STEP_SECONDS else _MAX_STEP_SECONDS
    for n in range(len(states)):
        length_scale = math.exp(states[n, SCALE]) * (1.0 if n % 4 else _HEAVY_TAIL_SCALE)
        for column in range(STATE_SIZE):
            offset = noise[n, column] * _DIFFUSION[column] * math.sqrt(step_seconds)
            if column <= Y:
                offset *= length_scale
                states[n, VELOCITY_X + column] += offset / (step_seconds + _VELOCITY_SMOOTHING_SECONDS)
            states[n, column] += offset
        for column, limit in ((YAW, 90.0), (PITCH, 45.0)):
            if abs(states[n, column]) > limit:
                states[n, column] = math.copysign(limit, states[n, column])
