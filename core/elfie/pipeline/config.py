"""All thresholds of the pipeline."""

from dataclasses import dataclass, field

from elfie.identity.config import IdentityConfig, ReplacementConfig
from elfie.pipeline.name_assignment import NamingConfig
from elfie.pipeline.probe_scheduler import ProbeSchedulerConfig
from elfie.tracking.config import TrackerConfig


@dataclass(frozen=True)
class RecognizerConfig:
    tracker: TrackerConfig = field(default_factory=TrackerConfig)
    probe_scheduler: ProbeSchedulerConfig = field(default_factory=ProbeSchedulerConfig)
    identity: IdentityConfig = field(default_factory=IdentityConfig)
    replacement: ReplacementConfig = field(default_factory=ReplacementConfig)
    naming: NamingConfig = field(default_factory=NamingConfig)
    max_low_priority_probability: float = 0.2
    """A face is tracked less precisely while its top candidate and its recent replacements are both below this."""
    max_gap_seconds: float = 2.0
    """A longer interval between frames ends all tracks."""
    default_frame_seconds: float = 1 / 30
    """The interval that is assumed when a frame has the same time as the previous one."""
