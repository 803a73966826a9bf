"""The priors of the identity model. Its likelihoods are fitted, and are in `Calibration`."""

from dataclasses import dataclass

MAX_REPORTED_CANDIDATE_COUNT = 5


@dataclass(frozen=True)
class IdentityConfig:
    unknown_prior_count: int = 12
    """The prior odds of each of N people against an unrelated impostor are 1 to N plus this count."""
    min_unknown_prior_odds: int = 40
    """The lower bound on that sum, so that a gallery of a few people does not name look-alikes."""
    relative_prior_odds: tuple[float, float] = (0.4, 0.2)
    """The prior odds of a person's unenrolled relatives against that person: in a household, and elsewhere."""
    household_size_range: tuple[int, int] = (5, 15)
    """Over this range of gallery sizes, the odds go from the first to the second."""
    view_change_probabilities: tuple[float, float] = (0.1, 0.3)
    """The probability that probes of the same face are unlike the earlier ones, as after a turn or an occlusion."""
    full_view_change: float = 0.25
    """The first applies with equal degradations, and the second if they differ by this fraction of a genuine score."""
    max_hypothesis_count: int = 3
    min_hypothesis_probability: float = 1e-3
    """Hypotheses beyond this count, or below this probability, are pruned."""

    shortlist_size: int = 8
    """The number of people for whom the particle filter evaluates Eq. 8."""
    filter_memory_seconds: float = 2.5
    """The time constant of Eq. 8."""
    filter_weight_range_seconds: tuple[float, float] = (0.01, 0.18)
    """Bounds on the time for which one frame counts in Eq. 8."""
    excess_distance_decay: float = 4.0
    """A frame's weight in Eq. 8 decays exponentially with the track's excess distance, at this rate."""


@dataclass(frozen=True)
class ReplacementConfig:
    """Hazards add up between probes. The prior probability of a replacement is 1 − exp(−hazard)."""

    base_rate: float = 0.02
    """The hazard per second."""
    untracked_rate: float = 0.7
    """The further hazard per second while the face is not tracked."""
    gap_seconds: float = 2.0
    """An interval of t between frames adds a hazard of (t / `gap_seconds`)²."""
    rate_memory_seconds: float = 3.0
    """Replacements at this position within about this time raise the rate."""
    scene_cut_hazard: float = 2.0
    jump_hazard: float = 1.0
    """The hazard of a step in which the patch changes far more than its baseline."""
    jump_threshold: float = 0.06
    """Half of `jump_hazard` applies where `FilterStep.patch_change` exceeds its scaled baseline by this much."""
    jump_baseline_factor: float = 2.0
    jump_scale: float = 0.075
    """The width of the jump's logistic function, as a fraction of the scaled baseline plus `jump_threshold`."""
    transition_seconds: float = 0.2
    transition_hazard: float = 15.0
    """A probe may fall within a wipe or dissolve, so this hazard, times its ambiguity, follows after that time."""
    initial_patch_change: float = 0.09
    """The baseline of a new track."""
    adaptation_gain: float = 0.4
    """How far each probe that confirms the face moves the baseline."""
    max_reference_count: int = 12
    """The number of confirmed probes with which the patch is compared. A pose that recurs then needs no new probe."""
    pixel_log_ratio_range: tuple[float, float] = (-2.5, 1.1)
    """In nats. Pixels cannot exclude a change of light, nor a similar face, so their evidence is bounded."""
    verification_probability: float = 0.03
    """Above this probability of replacement, a face that may be named is probed, since the name may be wrong."""
    unnamed_verification_threshold: float = 0.6
    """The same for any other face, on that probability times the quality weight and an urgency of at least 1."""
    unnamed_delay_seconds: float = 1.0
    """The urgency grows by 1 in this time since the last probe, and by 1 per recent replacement."""
