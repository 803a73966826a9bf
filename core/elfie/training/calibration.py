"""Fit a `Calibration` to the scores of trials."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from elfie.array_types import FloatArray
from elfie.faces.aligned_face import DEGRADATION_NAMES
from elfie.geometry import l2_normalize
from elfie.identity.accumulator import ProbeAccumulator
from elfie.identity.calibration import SPLINE_KNOTS, Calibration, build_pixel_continuity_terms
from elfie.identity.fusion import ScoreFusion
from elfie.identity.probe import Probe
from elfie.identity.templates import TemplateSet

UNCALIBRATED = Calibration(np.zeros(0), 0.0, np.zeros(0), 0.0, np.zeros(len(DEGRADATION_NAMES)), np.zeros(0))

# Logistic regression is most accurate where the weighted classes balance, so they balance where decisions are made.
# Each maps such a log-ratio to its weight. A name needs about 7, and Unknown and the probe schedule use lower ones.
_IMPOSTOR_OPERATING_POINTS = {0.0: 4.0, 3.0: 1.5, 6.0: 1.0}
_RELATIVE_OPERATING_POINTS = {2.0: 1.0}
_CONTINUITY_OPERATING_POINTS = {-1.0: 1.0}
_EXACT_IMPOSTOR_COUNT = 10  # per track, with the highest scores; the others are subsampled
_IMPOSTOR_STRIDE = 12
_REPLACEMENT_COUNT = 6  # other people's probes per genuine continuation
_MIN_RELATIVE_PAIR_COUNT = 500
_RIDGE = 1e-6


class CohortTrack(NamedTuple):
    """`template_index` is None for someone who is not enrolled. `relative_indices` are their relatives' templates."""

    person_index: int
    template_index: int | None
    relative_indices: Sequence[int]
    probes: list[Probe]


@dataclass(frozen=True, eq=False)
class CalibrationCohort:
    """People who are compared with one another, all held out from the training of `fusion`."""

    fusion: ScoreFusion
    templates: TemplateSet
    tracks: list[CohortTrack]
    weight: float

    def select_matchers(self, matcher_names: Sequence[str]) -> CalibrationCohort:
        matchers = {name: self.fusion.matchers[name] for name in matcher_names}
        return replace(self, fusion=replace(self.fusion, matchers=matchers))


class ClassTerms(NamedTuple):
    """The rows of one class, with optional relative weights."""

    rows: Sequence[FloatArray]
    weights: Sequence[float] | None = None


def fit_calibration(cohorts: Sequence[CalibrationCohort]) -> Calibration:
    quality_losses, score_drops = _measure_score_drops(cohorts)
    calibration = replace(
        UNCALIBRATED,
        degradation_weights=nnls(quality_losses[:, : len(DEGRADATION_NAMES)], score_drops)[0],
        reliability_weights=nnls(quality_losses, score_drops)[0],
    )
    cohorts = [replace(cohort, fusion=replace(cohort.fusion, calibration=calibration)) for cohort in cohorts]
    cohort_weights = [cohort.weight for cohort in cohorts]
    genuine, impostors, relatives = zip(*map(_build_match_terms, cohorts), strict=True)
    same_terms, replaced_terms, same_pixel_terms, replaced_pixel_terms = zip(
        *map(_build_continuity_terms, cohorts), strict=True
    )
    weights = fit_log_ratio(genuine, impostors, cohort_weights, _IMPOSTOR_OPERATING_POINTS)
    failure_weights = _fit_failure_weights(genuine, impostors)
    if sum(len(terms.rows) for terms in relatives) >= _MIN_RELATIVE_PAIR_COUNT:
        # Relatives are few, so their log-ratio has no spline and ignores the individual degradations.
        covariate_count = quality_losses.shape[1] - len(DEGRADATION_NAMES)
        mask = np.concatenate(
            [
                [1, 1],
                np.zeros(len(DEGRADATION_NAMES)),
                np.ones(5 + covariate_count),
                np.zeros(covariate_count + len(SPLINE_KNOTS)),
            ]
        )
        masked_genuine, masked_relatives = (
            [ClassTerms([mask * row for row in item.rows]) for item in items] for items in (genuine, relatives)
        )
        relative_weights = fit_log_ratio(masked_genuine, masked_relatives, cohort_weights, _RELATIVE_OPERATING_POINTS)
        calibration = replace(calibration, relative_weights=relative_weights)
    sizes = (2 + len(DEGRADATION_NAMES), len(cohorts[0].fusion.matchers), 1, 1)
    covariate_weights, score_weights, quadratic, photo_count, interactions = np.split(weights, np.cumsum(sizes))
    return replace(
        calibration,
        covariate_weights=covariate_weights,
        score_weights=score_weights,
        quadratic_weight=quadratic.item(),
        photo_count_weight=photo_count.item(),
        interaction_weights=interactions,
        failure_weights=failure_weights,
        continuity_weights=fit_log_ratio(same_terms, replaced_terms, cohort_weights, _CONTINUITY_OPERATING_POINTS),
        pixel_continuity_weights=fit_log_ratio(
            same_pixel_terms, replaced_pixel_terms, cohort_weights, _CONTINUITY_OPERATING_POINTS
        ),
    )


def _measure_score_drops(cohorts: Sequence[CalibrationCohort]) -> tuple[FloatArray, FloatArray]:
    """Return each genuine probe's degradations and covariates, and its relative drop in score, centered per cohort."""
    all_losses, all_drops = [], []
    for cohort in cohorts:
        losses, margins = [], []
        for _, index, _, probes in cohort.tracks:
            for probe in probes if index is not None else ():
                accumulator = ProbeAccumulator(cohort.fusion, cohort.templates, probe)
                scores = accumulator.compute_scores()[0]
                losses.append(np.concatenate([probe.degradations, accumulator.compute_covariates()[index]]))
                margins.append(scores[index] - np.delete(scores, index or 0).mean())
        if margins:
            all_losses.append(losses - np.mean(losses, 0))
            all_drops.append(1 - np.array(margins) / np.mean(margins))
    return np.concatenate(all_losses), np.concatenate(all_drops)


def _fit_failure_weights(genuine: Sequence[ClassTerms], impostors: Sequence[ClassTerms]) -> FloatArray:
    """Regress on the reliability whether a genuine primary score is below the impostors' median."""
    score_column = 2 + len(DEGRADATION_NAMES)
    reliabilities, is_failure = [], []
    for genuine_terms, impostor_terms in zip(genuine, impostors, strict=True):
        if genuine_terms.rows:
            rows, impostor_rows = np.array(genuine_terms.rows), np.array(impostor_terms.rows)
            impostor_scores = impostor_rows[:, score_column] / impostor_rows[:, 0]
            bound = np.quantile(impostor_scores, 0.5, weights=impostor_terms.weights, method="inverted_cdf")
            reliabilities += list(rows[:, :1])
            is_failure += list(rows[:, score_column] / rows[:, 0] < bound)
    # Half of all failures are below the median, so each counts twice.
    # One pseudo-observation of each class keeps the fit defined on a small dataset.
    regression = LogisticRegression(class_weight={True: 2, False: 1}).fit(
        [*reliabilities, [0], [1]], [*is_failure, True, False]
    )
    return np.concatenate([regression.intercept_, regression.coef_[0]])


def _accumulate_prefixes(cohort: CalibrationCohort, probes: Sequence[Probe]) -> Iterator[ProbeAccumulator]:
    """Yield one accumulator, after each of `probes` has been added."""
    accumulator = ProbeAccumulator(cohort.fusion, cohort.templates, probes[0])
    yield accumulator
    for probe in probes[1:]:
        accumulator.add_probe(probe)
        yield accumulator


def _build_match_terms(cohort: CalibrationCohort) -> tuple[ClassTerms, ClassTerms, ClassTerms]:
    """Return the genuine, impostor and relative rows of the design matrix, for every prefix of every track."""
    genuine, relatives, impostors, impostor_weights = [], [], [], []
    for track_index, (_, index, relative_indices, probes) in enumerate(cohort.tracks):
        genuine_indices = [] if index is None else [index]
        for accumulator in _accumulate_prefixes(cohort, probes):
            scores = accumulator.compute_scores()
            terms = accumulator.build_design_matrix(scores)
            genuine += list(terms[genuine_indices])
            relatives += list(terms[list(relative_indices)])
            ranking = np.argsort(-scores[0])
            ranking = ranking[np.isin(ranking, [*genuine_indices, *relative_indices], invert=True)]
            exact = ranking[:_EXACT_IMPOSTOR_COUNT]
            sampled = ranking[_EXACT_IMPOSTOR_COUNT + track_index % _IMPOSTOR_STRIDE :: _IMPOSTOR_STRIDE]
            impostors += [*terms[exact], *terms[sampled]]
            impostor_weights += [1.0] * len(exact) + [float(_IMPOSTOR_STRIDE)] * len(sampled)
    return ClassTerms(genuine), ClassTerms(impostors, impostor_weights), ClassTerms(relatives)


def _build_continuity_terms(cohort: CalibrationCohort) -> list[ClassTerms]:
    """Return the terms of each next probe and of other people's similarly degraded ones: in full, then for pixels."""
    rows: list[list[FloatArray]] = [[], [], [], []]
    last_probes = [track.probes[-1] for track in cohort.tracks]
    person_indices = np.array([track.person_index for track in cohort.tracks])
    degradations = np.array([probe.degradations for probe in last_probes])
    for person_index, _, _, probes in cohort.tracks:
        others = np.flatnonzero(person_indices != person_index)
        for previous, probe, accumulator in zip(probes, probes[1:], _accumulate_prefixes(cohort, probes), strict=False):
            nearest = others[np.linalg.norm(degradations[others] - probe.degradations, axis=1).argsort()]
            reference = l2_normalize(accumulator.mean.patch_embedding)
            for candidate in (probe, *(last_probes[index] for index in nearest[:_REPLACEMENT_COUNT])):
                label, similarity = int(candidate is not probe), float(reference @ candidate.patch_embedding)
                rows[label].append(accumulator.build_continuity_terms(candidate))
                rows[2 + label].append(build_pixel_continuity_terms(similarity, previous.degradations))
    return [ClassTerms(class_rows) for class_rows in rows]


def fit_log_ratio(
    positives: Sequence[ClassTerms],
    negatives: Sequence[ClassTerms],
    cohort_weights: Sequence[float],
    operating_points: Mapping[float, float],
) -> FloatArray:
    """Return the weights whose dot product with a row of terms is the log-likelihood ratio of the positive class.

    There is one `ClassTerms` of each class per cohort, and a cohort that lacks either is skipped. The fit is most
    accurate at the log-ratios in `operating_points`, according to their weights.
    """
    blocks = [
        (
            np.array(rows),
            np.full(len(rows), sign),
            cohort_weight * _normalize_weights(weights or [1.0] * len(rows)),
        )
        for pair, cohort_weight in zip(zip(positives, negatives, strict=True), cohort_weights, strict=True)
        if all(terms.rows for terms in pair)
        for (rows, weights), sign in zip(pair, (1, -1), strict=True)
    ]
    terms, signs, weights = map(np.concatenate, zip(*blocks, strict=True))
    offsets, offset_weights = np.array(list(operating_points.items())).T[:, :, None]
    # One row of weights per operating point.
    weights = offset_weights * np.exp(offsets * (signs < 0)) * weights / weights[signs > 0].sum()

    # scikit-learn's logistic regression has no fixed offset, which an operating point needs.
    def compute_loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        margins = signs * (terms @ coefficients - offsets)
        loss = np.vdot(weights, np.logaddexp(0, -margins)) + _RIDGE / 2 * coefficients @ coefficients
        return float(loss), _RIDGE * coefficients - terms.T @ (signs * (weights * expit(-margins)).sum(0))

    def compute_hessian(coefficients: FloatArray) -> FloatArray:
        probabilities = expit(terms @ coefficients - offsets)
        hessian: FloatArray = terms.T @ (terms * (weights * probabilities * (1 - probabilities)).sum(0)[:, None])
        return hessian + _RIDGE * np.eye(len(coefficients))

    result = minimize(compute_loss, np.zeros(terms.shape[1]), jac=True, hess=compute_hessian, method="trust-exact")
    return np.asarray(result.x)


def _normalize_weights(weights: Sequence[float]) -> FloatArray:
    return np.asarray(np.divide(weights, sum(weights)))
