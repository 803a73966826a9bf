"""The matchers of each engine."""

from collections.abc import Mapping, Sequence
from typing import Any

from elfie.engines.model import AppearanceModels
from elfie.identity.calibration import Calibration
from elfie.identity.fusion import PATCHES, ScoreFusion
from elfie.identity.local.matcher import LocalMatcher
from elfie.identity.matchers import LightFieldMatcher, Matcher
from elfie.lightfield.features import observe_gradients, observe_patch

GRADIENTS, LOCAL, NETWORK = "gradients", "local", "network"
COSINE, WITHOUT_LIGHT_FIELD, WITHOUT_POPULATION = "cosine", "cosine_population", "light_field"
"""Forms of NETWORK that lack both, or one, of the light-field and the population model."""

ENGINE_MATCHERS: Mapping[str, tuple[str, ...]] = {
    "neural": (NETWORK,),
    "builtin": (GRADIENTS, PATCHES),
    "elf": (PATCHES,),
    "local": (LOCAL,),
}
"""The primary matcher is first."""

ABLATION_MATCHERS = ((GRADIENTS,), (GRADIENTS, PATCHES, LOCAL))
"""Further lists that are calibrated, so that `elfie evaluate` can measure each matcher's contribution."""


def build_score_fusion(
    names: Sequence[str], appearances: AppearanceModels, network: LightFieldMatcher | None, calibration: Calibration
) -> ScoreFusion:
    """Combine the matchers `names`. `network`, if given, is the first of them."""
    patches = LightFieldMatcher(appearances.patches, observe_patch, should_normalize_mean=False)
    gradients = LightFieldMatcher(appearances.gradients, observe_gradients, should_normalize_mean=True)
    local = LocalMatcher(appearances.area_spaces, appearances.view_spaces)
    available: dict[str, Matcher[Any]] = {PATCHES: patches, GRADIENTS: gradients, LOCAL: local}
    if network:
        available[names[0]] = network
    matchers = {name: available[name] for name in names}
    return ScoreFusion(
        matchers, network or gradients, patches, appearances.area_spaces, calibration, network is not None
    )
