"""Group portraits by identity."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from elfie.gallery.analysis import AnalyzedPortrait
from elfie.identity.templates import stack_templates

if TYPE_CHECKING:
    from elfie.engines.engine import Engine

NON_MATCH_LOG_RATIO = -2.0
"""Below this mean pairwise log-likelihood ratio, two groups of portraits are taken to show different people.

It is below 0 so that an uninformative portrait, whose ratios are near 0, joins a group. It was chosen on training data:
a lower value misses many more impostors, and a higher one leaves out more photos taken years apart.
"""


def cluster_portraits(engine: Engine, portraits: Sequence[AnalyzedPortrait]) -> list[list[AnalyzedPortrait]]:
    """Return one cluster for each person in `portraits`, largest first, by average-linkage clustering."""
    clusters = [[item] for item in portraits]
    if len(clusters) < 2:
        return clusters
    templates = stack_templates([item.template for item in portraits])
    log_ratios = np.array([engine.compute_log_likelihood_ratios(templates, [p.features]) for p in portraits], float)
    linkage = (log_ratios + log_ratios.T) / 2
    np.fill_diagonal(linkage, -np.inf)
    # SciPy's hierarchy module takes longer to import than a photo takes to enroll.
    while linkage.max() >= NON_MATCH_LOG_RATIO:
        target, source = divmod(int(linkage.argmax()), len(linkage))
        sizes = len(clusters[target]), len(clusters[source])
        linkage[target] = linkage[:, target] = np.average(linkage[[target, source]], axis=0, weights=sizes)
        linkage[source] = linkage[:, source] = -np.inf
        clusters[target], clusters[source] = clusters[target] + clusters[source], []
    return sorted(filter(None, clusters), key=len, reverse=True)


def find_majority_cluster(clusters: Sequence[Sequence[AnalyzedPortrait]]) -> Sequence[AnalyzedPortrait]:
    """Return the cluster that holds more than half of the portraits, or an empty one."""
    portrait_count = sum(map(len, clusters))
    return next((cluster for cluster in clusters if 2 * len(cluster) > portrait_count), [])
