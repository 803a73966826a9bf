"""The tracker's thresholds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackerConfig:
    """An excess distance is `ParticleFilter.distance` relative to the track's baseline."""

    is_full_affine: bool = True
    """If False, the filter estimates only scale and translation, as in the paper's experiments."""
    max_track_count: int = 128

    max_skip_seconds: float = 0.17
    max_skipped_change: float = 0.25
    """For up to that long, the filter skips frames in which the face changes by fewer standard deviations than this."""
    low_priority_skipped_change: float = 0.5
    """Replaces `max_skipped_change` for a face of low priority, which also keeps `confident_interval_seconds`."""
    detection_interval_seconds: float = 0.19
    confident_interval_seconds: float = 0.55
    """Replaces `detection_interval_seconds` while the filter's distance is below `confident_distance`."""
    confident_distance: float = 0.3
    retry_interval_seconds: float = 0.06
    """Replaces `detection_interval_seconds` while the filter drifts, for up to `retry_duration_seconds`."""
    retry_duration_seconds: float = 0.5
    resume_confidence_fraction: float = 0.85
    """The fraction of the detector's activation threshold that is required to resume a lost track."""
    size_ratio_range: tuple[float, float] = (0.6, 1.7)
    """Bounds on a detection's size relative to the previous detection's."""
    max_region_offset: float = 0.15
    """In face heights. A detection further from the region's center is repeated in a region centered on it."""
    region_size_ratio_range: tuple[float, float] = (0.85, 1.18)
    """A detection is also repeated if its size relative to the region's is outside these bounds."""

    initial_baseline_distance: float = 0.05
    baseline_rate: float = 3.0
    """The adaptation rate of the baseline and of the patch noise, per second."""
    drift_distance: float = 0.12
    """The excess distance above which the detector is retried sooner."""
    failure_distance: float = 0.2
    """The excess distance above which the detector runs at once."""
    max_distance: float = 0.42
    """Above this distance the filter cannot continue a track that the detector misses."""

    cut_distance: float = 0.5
    """The mean absolute difference between standardized thumbnails of successive frames that marks a scene cut."""
    partial_cut_distance: float = 0.15
    """A smaller difference marks a partial cut if it exceeds those of the preceding frames by this much."""
    noise_level: float = 4.0
    """In gray levels. It is added to a thumbnail's standard deviation before standardizing."""
    blank_level_fraction: float = 0.1
    """A frame darker than this fraction of the previous one is blank."""

    pose_confidence_range: tuple[float, float] = (0.7, 0.92)
    """Over this range of confidence, a detection's pose goes from hardly changing the track's to replacing it."""
    min_pose_gain: float = 0.1
    min_motion: float = 0.04
    """In face heights. A smaller displacement of the landmarks may be detector noise."""
    min_motion_pixels: float = 2.0
    min_expression_change: float = 0.15
    """The drop in correlation with the first patch, beyond that from noise, that also counts as motion."""

    max_undetected_seconds: float = 1.0
    """How long a track may keep a name without a detection."""
    lost_visible_seconds: float = 0.14
    occluded_visible_seconds: float = 0.8
    turned_away_visible_seconds: float = 3.0
    max_age_seconds: float = 1.5
    """How long an invisible track can be resumed."""
    max_extrapolation_seconds: float = 0.6
    velocity_smoothing_seconds: float = 0.08
    size_decay_rate: float = 0.4
    """Per second. The detector underestimates the size of a profile, so the head size decreases only slowly."""
    profile_yaw_degrees: float = 50.0
    """A face that is lost beyond this yaw is assumed to have turned away."""

    duplicate_separation: float = 0.4
    """In face heights. Closer tracks are on the same face."""
    adjacent_separation: float = 1.2
    """In face heights. Closer heads touch."""
    frame_margin: float = 0.1
    """In face heights. A track whose center is further outside the frame ends."""
    min_face_size: float = 8.0
    """In pixels."""
