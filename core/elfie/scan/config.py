"""The parameters of a scan."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScanConfig:
    sample_interval_seconds: float = 0.2
    """The interval between the frames that are recognized."""
    undecided_sample_factor: int = 2
    """The sample rate is multiplied by this while a new face is neither named nor Unknown."""
    verification_probability: float = 0.1
    """Replaces `ReplacementConfig.verification_probability`, which one interval's hazard alone would often exceed."""
    min_chunk_seconds: float = 20.0
    """A chunk starts at the first keyframe that is at least this long after the start of the previous one."""
    overlap_seconds: float = 0.6
    """How long two successive chunks overlap, so that the later one has named its faces when it takes over."""
    max_worker_count: int = 8
    """The GIL limits the gain from more threads, and each holds a decoder."""
