"""The pipeline's output for a frame. Results are immutable, so any thread may read them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from elfie.array_types import FloatArray, Image
from elfie.geometry import Box
from elfie.identity.posterior import Posterior


class Status(StrEnum):
    NAMED = "named"
    CHECKING = "checking"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class TrackedFace:
    """One face in one frame.

    `posterior` holds the five most probable people in descending order; with all others and `unknown` it sums to 1.
    `has_weak_evidence` is True if the status has been CHECKING for several seconds. `has_moved` is False for a
    face that has been still since it appeared. `probe` is the posterior given only this frame's probe, if one was
    taken. `prior` and `unknown_prior` are the probabilities of one person and of Unknown without evidence.
    """

    track: int
    box: Box
    yaw: float
    pitch: float
    name: str | None
    status: Status
    posterior: Mapping[str, float]
    unknown: float
    has_weak_evidence: bool = False
    has_moved: bool = True
    probe: Posterior | None = None
    prior: float = 0.0
    unknown_prior: float = 1.0


@dataclass(frozen=True)
class Result:
    """Every face in one frame. `frame` counts from 0 and `time` is in seconds."""

    frame: int
    time: float
    faces: tuple[TrackedFace, ...]
    is_track_limit_reached: bool = False
    """True if the frame has more faces than `TrackerConfig.max_track_count`, so that some are not reported."""

    def to_json(self) -> str:
        """Return the line that `elfie identify` writes."""
        faces = [
            {
                "track": face.track,
                "box": [round(value) for value in face.box],
                "yaw": round(face.yaw, 1),
                "name": face.name,
                "posterior": dict(face.posterior),
                "unknown": face.unknown,
            }
            for face in self.faces
        ]
        return json.dumps({"frame": self.frame, "time": round(self.time, 3), "faces": faces})


@dataclass(frozen=True, eq=False)
class FilterDiagnostics:
    """The particle filter's state for one track, for display.

    `particles` (n, 2) are face centers in frame pixels and `weights` (n,) sum to 1. `observed` is the best particle's
    patch; `rendered` is the top candidate's light-field in the same view, or None if the gallery is empty.
    `area_weights` (3 rows, 2 columns, each 0 to 1) is set by the `local` engine. `eigen_light_fields` are the leading
    basis vectors in the same view.
    """

    particles: FloatArray
    weights: FloatArray
    yaw: float
    pitch: float
    roll: float
    observed: Image
    top_candidate: str | None
    rendered: Image | None
    area_weights: FloatArray | None
    eigen_light_fields: tuple[Image, ...] = ()

    @property
    def effective_sample_size(self) -> float:
        """The number of equally weighted particles that would estimate the state as precisely."""
        return float(1 / (self.weights @ self.weights))
