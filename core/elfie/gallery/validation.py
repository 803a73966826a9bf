"""Compare portraits with each other and with the gallery, before they are stored under one name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from elfie.faces.face import Portrait
from elfie.gallery.analysis import MATCH_LOG_RATIO, AnalyzedPortrait, analyze_portrait
from elfie.gallery.clustering import cluster_portraits, find_majority_cluster
from elfie.gallery.names import get_name_key
from elfie.identity.templates import TemplateSet, stack_templates

if TYPE_CHECKING:
    from elfie.engines.engine import Engine


@dataclass(frozen=True)
class Validation:
    """`outliers` are the portraits, stored or new, that show another person. New ones must not be enrolled.

    `is_ambiguous` means that the portraits show several people and none can be chosen, so all are outliers.
    `duplicate_name` is another enrolled person who matches the accepted new portraits or, if none is
    accepted and they show one person, all of them.
    """

    outliers: frozenset[AnalyzedPortrait] = frozenset()
    is_ambiguous: bool = False
    duplicate_name: str | None = None

    def describe_outliers(self, name: str) -> str:
        """Return the reason why a photo among `outliers` is not enrolled as `name`."""
        if self.is_ambiguous:
            return f"the photos of {name} show different people, and none of them is in the majority"
        return f"it shows someone other than the person in the other photos of {name}"


def validate_enrollment(
    engine: Engine,
    templates: TemplateSet,
    name: str | None,
    stored: Sequence[AnalyzedPortrait],
    new: Sequence[AnalyzedPortrait],
    confirmed: Collection[AnalyzedPortrait] = (),
) -> Validation:
    """Check `new` portraits for the person `name`, who has `stored` already. `templates` are the whole gallery's.

    The person is defined by the stored portraits and those that the user has `confirmed`, or else by the majority.
    """
    portraits = [*stored, *new]
    clusters = cluster_portraits(engine, portraits)
    stored_clusters = [[item for item in cluster if item in stored] for cluster in clusters]
    references = {*find_majority_cluster(stored_clusters if stored else [] if confirmed else clusters), *confirmed}
    accepted = {item for cluster in clusters if not references.isdisjoint(cluster) for item in cluster}
    is_ambiguous = bool(portraits) and not accepted
    candidates = [item for item in new if item in accepted]
    if not candidates and any(set(new) <= set(cluster) for cluster in clusters):
        candidates = list(new)
    duplicate_name = find_duplicate_name(engine, templates, name, candidates)
    return Validation(frozenset(portraits) - accepted, is_ambiguous, duplicate_name)


def find_duplicate_name(
    engine: Engine, templates: TemplateSet, own_name: str | None, portraits: Sequence[AnalyzedPortrait]
) -> str | None:
    """Return the best match for `portraits` in `templates` other than `own_name`, if it exceeds `MATCH_LOG_RATIO`."""
    if not len(templates) or not portraits:
        return None
    log_ratios = engine.compute_log_likelihood_ratios(templates, [item.features for item in portraits])
    own_key = None if own_name is None else get_name_key(own_name)
    matches = (templates.names[index] for index in (-log_ratios).argsort() if log_ratios[index] > MATCH_LOG_RATIO)
    return next((name for name in matches if get_name_key(name) != own_key), None)


def is_likely_same_person(engine: Engine, first: Sequence[Portrait], second: Sequence[Portrait]) -> bool:
    """Return whether the evidence favors that `first` and `second` show one person."""
    first_features, second_features = (
        [analyze_portrait(engine, portrait).features for portrait in portraits] for portraits in (first, second)
    )
    templates = stack_templates([engine.build_template(first_features)])
    return bool(engine.compute_log_likelihood_ratios(templates, second_features)[0] > 0)
