"""Everything that `elfie train` learns for recognition."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from elfie.faces.aligner import Aligner
from elfie.faces.builtin_detector import BuiltinDetector
from elfie.faces.mlp import MLP
from elfie.identity.calibration import Calibration
from elfie.identity.embedding_quality import QualityModel
from elfie.identity.local.areas import AreaSpaces
from elfie.identity.local.weights import ViewSpaces
from elfie.identity.population import PopulationModel
from elfie.identity.sface_matcher import EmbeddingModel
from elfie.lightfield.basis import LightFieldBasis
from elfie.lightfield.views import ViewGrid
from elfie.serialization import ArchiveSchema

MODEL_FILE_NAME = "model.npz"


@dataclass(frozen=True, eq=False)
class AppearanceModels:
    """A light-field for each feature in `elfie.lightfield.features`, and [ZM]'s eigenspaces."""

    patches: LightFieldBasis
    gradients: LightFieldBasis
    previews: LightFieldBasis
    area_spaces: AreaSpaces
    view_spaces: ViewSpaces


@dataclass(frozen=True, eq=False)
class Model:
    """`calibrations` has one entry for each list of matchers, under their names joined by "+"."""

    detector: BuiltinDetector
    appearances: AppearanceModels
    calibrations: Mapping[str, Calibration]
    embeddings: Mapping[str, EmbeddingModel] = field(default_factory=dict)
    """By matcher name. A model from release 0.1 has none."""


MODEL_SCHEMA: ArchiveSchema = {
    Model: {
        "detector": "detector",
        "appearances": "appearances",
        "calibrations": "calibrations",
        "embeddings": "embeddings",
    },
    BuiltinDetector: {"scanner": "window_classifier", "aligner": "aligner"},
    Aligner: {
        "coarse": "coarse_regressor",
        "fine": "fine_regressor",
        "judge": "face_classifier",
        "tilt": "pitch_regressor",
        "cover": "occlusion_regressor",
    },
    MLP: {"weights": "weights", "biases": "biases"},
    AppearanceModels: {
        "patches": "patches",
        "gradients": "gradients",
        "pictures": "previews",
        "area_spaces": "area_spaces",
        "view_spaces": "view_spaces",
    },
    LightFieldBasis: {
        "views": "views",
        "means": "means",
        "variances": "variances",
        "axes": "axes",
        "fields": "fields",
        "filters": "filters",
    },
    ViewGrid: {"yaws": "yaws", "pitches": "pitches", "mirror": "mirror_order"},
    AreaSpaces: {"means": "means", "axes": "axes", "variances": "variances"},
    ViewSpaces: {"yaws": "yaws", "means": "means", "axes": "axes", "variances": "variances"},
    EmbeddingModel: {"basis": "basis", "population": "population", "quality": "quality"},
    QualityModel: {"weights": "weights", "intercept": "intercept"},
    PopulationModel: {"means": "means", "log_weights": "log_weights"},
    Calibration: {
        "slopes": "score_weights",
        "bend": "quadratic_weight",
        "offsets": "covariate_weights",
        "per_photo": "photo_count_weight",
        "losses": "degradation_weights",
        "continuity": "continuity_weights",
        "reliability": "reliability_weights",
        "interactions": "interaction_weights",
        "relatives": "relative_weights",
        "failure": "failure_weights",
        "pixel_continuity": "pixel_continuity_weights",
    },
}
