"""The experiments of both papers, and ablations of the `neural` and `builtin` engines."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from elfie.engines.engine import Engine
from elfie.engines.loader import load_engine
from elfie.engines.registry import COSINE, LOCAL, NETWORK, WITHOUT_LIGHT_FIELD, WITHOUT_POPULATION, build_score_fusion
from elfie.evaluation.baselines import BaselineData, SequentialTestMethod, SubspaceMethod
from elfie.evaluation.dataset import Clip
from elfie.evaluation.metrics import compute_metrics
from elfie.evaluation.predictions import ClipPredictions, Method, PredictionsByMethod, RecognizerMethod
from elfie.evaluation.tables import Row, Table
from elfie.faces.face import Portrait
from elfie.gallery.gallery import Gallery
from elfie.identity.fusion import PATCHES
from elfie.identity.local.matcher import LocalMatcher, LocalMatcherConfig
from elfie.identity.sface_matcher import SFaceMatcher
from elfie.options import Strictness
from elfie.pipeline.config import RecognizerConfig
from elfie.pipeline.recognizer import Recognizer
from elfie.tracking.config import TrackerConfig

_CLOSED_SET_COLUMN_KEYS = ("rank1", "rank2", "mean_convergence", "frame_rank1", "found")
_OPEN_SET_COLUMN_KEYS = ("rank1", "frame_rank1", "named", "wrong", "found")
_LOCAL_ABLATIONS = {
    "without expression weights": LocalMatcherConfig(has_expression_weights=False),
    "without pose weights": LocalMatcherConfig(has_pose_weights=False),
    "without localization errors": LocalMatcherConfig(has_localization_errors=False),
    "without local areas": LocalMatcherConfig(has_local_areas=False),
}


@dataclass(frozen=True, eq=False)
class Experiment:
    """A comparison of `methods`, of which `default_method` is the production configuration.

    An open-set experiment includes impostors' clips. The papers' experiments are closed-set.
    """

    name: str
    title: str
    explanation: str
    methods: Mapping[str, Method]
    default_method: Method
    is_open_set: bool

    def should_include(self, clip: Clip | ClipPredictions) -> bool:
        return self.is_open_set or clip.true_name is not None

    def build_table(self, predictions: PredictionsByMethod) -> Table:
        rows = []
        for label, method in self.methods.items():
            clips = [clip for clip in predictions.get(method, ()) if self.should_include(clip)]
            rows.append(Row(label, not method.is_stateful, compute_metrics(clips)))
        column_keys = _OPEN_SET_COLUMN_KEYS if self.is_open_set else _CLOSED_SET_COLUMN_KEYS
        return Table(self.name, self.title, self.explanation, column_keys, rows)


def select_methods(clip: Clip, experiments: Iterable[Experiment]) -> list[Method]:
    """Return the methods of the `experiments` that include `clip`."""
    return [
        method
        for experiment in experiments
        if experiment.should_include(clip)
        for method in experiment.methods.values()
    ]


def _get_local_matcher(engine: Engine) -> LocalMatcher:
    matcher = engine.fusion.matchers[LOCAL]
    assert isinstance(matcher, LocalMatcher)
    return matcher


def configure_local_matcher(engine: Engine, config: LocalMatcherConfig) -> Engine:
    """Return `engine` with `config` on its local matcher. It is not recalibrated, so only ranks are valid."""
    matchers = {**engine.fusion.matchers, LOCAL: replace(_get_local_matcher(engine), config=config)}
    return replace(engine, key=f"{engine.key}:{config}", fusion=replace(engine.fusion, matchers=matchers))


def select_matchers(engine: Engine, names: Sequence[str]) -> Engine:
    """Return `engine` with the matchers `names`, for which its model must have a calibration."""
    model, key = engine.model, "+".join(names)
    current, network = engine.fusion.continuity_matcher, None
    if key in model.embeddings and isinstance(current, SFaceMatcher):
        network = SFaceMatcher(model.embeddings[key], current.run_network)
    fusion = build_score_fusion(names, model.appearances, network, model.calibrations[key])
    return replace(engine, key=f"{engine.key}:{key}", fusion=fusion)


@dataclass(frozen=True, eq=False)
class ExperimentFactory:
    """Creates experiments on the people in `gallery`, which must be temporary: subsets are written to its directory.

    Single-frame methods are by far the slowest, so they receive only every `stride`-th frame.
    """

    gallery: Gallery
    model_directory: Path | None = None
    strictness: Strictness = Strictness.BALANCED
    seed: int = 0
    stride: int = 1

    @property
    def builders(self) -> Mapping[str, Callable[[], Experiment]]:
        """The function that creates each experiment, by the name of its engine."""
        return {
            "elf": self.create_elf_experiment,
            "local": self.create_local_experiment,
            "neural": self.create_neural_experiment,
            "builtin": self.create_builtin_experiment,
        }

    def create_elf_experiment(self) -> Experiment:
        engine = self._load_engine("elf")
        default_method = self._create_video_method(engine)
        methods: dict[str, Method] = {
            "evidence integration": default_method,
            "single frames": self._create_single_frame_method(engine),
        }
        max_photo_count = max(map(len, self._portraits_by_name.values()))
        for photo_count in range(1, min(max_photo_count, 3) + 1):
            label = "1 photo" if photo_count == 1 else f"{photo_count} photos"
            if photo_count == max_photo_count:
                methods[label] = default_method
            else:
                methods[label] = self._create_video_method(engine, self._create_gallery_subset(photo_count))
        config = RecognizerConfig(TrackerConfig(is_full_affine=False))
        methods["scale and translation only"] = self._create_video_method(engine, config=config)
        explanation = (
            "The elf engine, with every photo and the full affine unless a row says otherwise. On its own data, the "
            "paper ranks 13 of 20 clips first and 17 in the top two, and converges in about 15 frames."
        )
        return Experiment("elf", "Eigen light-fields in video", explanation, methods, default_method, is_open_set=False)

    def create_local_experiment(self) -> Experiment:
        engine = self._load_engine("local")
        default_method = self._create_video_method(engine)
        methods: dict[str, Method] = {"video method": default_method}
        for label, config in _LOCAL_ABLATIONS.items():
            methods[label] = self._create_video_method(configure_local_matcher(engine, config))
        methods["the same method, single frames"] = self._create_single_frame_method(engine)
        if len(self._portraits_by_name) > 1:  # LDA needs at least two classes.
            data = BaselineData(engine, self._portraits_by_name)
            for kind in ("global", "personal"):
                methods[f"stopping at a {kind} threshold"] = SequentialTestMethod(
                    data, _get_local_matcher(engine), use_personal_thresholds=kind == "personal", stride=self.stride
                )
            for extent in ("global", "local"):
                for kind in ("PCA", "LDA"):
                    methods[f"{extent} {kind}, single frames"] = SubspaceMethod(
                        data, is_local=extent == "local", use_lda=kind == "LDA", stride=self.stride
                    )
        explanation = (
            "The local engine, with each of its parts switched off in turn, and against PCA and LDA on single frames. "
            "The paper compares the video method's rank-1 over clips with the others' over frames."
        )
        return Experiment("local", "From stills to video", explanation, methods, default_method, is_open_set=False)

    def create_neural_experiment(self) -> Experiment:
        matcher_names_by_label = {
            "cosine": (COSINE,),
            "cosine + population": (WITHOUT_LIGHT_FIELD,),
            "light-field": (WITHOUT_POPULATION,),
            "light-field + population": (NETWORK,),
        }
        return self._create_matcher_ablation("neural", matcher_names_by_label, has_single_frame_row=True)

    def create_builtin_experiment(self) -> Experiment:
        matcher_names_by_label = {
            "gradients alone": ("gradients",),
            "gradients + ELF": ("gradients", "patches"),
            "gradients + ELF + local": ("gradients", "patches", "local"),
        }
        return self._create_matcher_ablation("builtin", matcher_names_by_label, has_single_frame_row=False)

    def _create_matcher_ablation(
        self, engine_name: str, matcher_names_by_label: Mapping[str, Sequence[str]], *, has_single_frame_row: bool
    ) -> Experiment:
        engine = self._load_engine(engine_name)
        default_method = self._create_video_method(engine)
        methods: dict[str, Method] = {}
        for label, matcher_names in matcher_names_by_label.items():
            if set(matcher_names) == set(engine.fusion.matchers):
                methods[f"{label} (default)"] = default_method
            else:
                methods[label] = self._create_video_method(select_matchers(engine, matcher_names))
        explanation = "Each list of matchers has its own calibration."
        if PATCHES in engine.fusion.matchers:
            explanation += " ELF is the particle filter's identity term."
        if has_single_frame_row:
            methods["default, detection alone"] = self._create_single_frame_method(engine)
            explanation += " Detection alone treats each frame independently, with the same models and threshold."
        title = f"What each part adds to {engine_name}"
        return Experiment(engine_name, title, explanation, methods, default_method, is_open_set=True)

    @cached_property
    def _portraits_by_name(self) -> dict[str, list[Portrait]]:
        names = [person.name for person in self.gallery.people()]
        return {name: [photo.portrait for photo in self.gallery.photos(name)] for name in names}

    def _create_gallery_subset(self, photo_count: int) -> Gallery:
        """Return a new gallery with the first `photo_count` photos of each person."""
        subset = Gallery(self.gallery.path.with_stem(f"first-{photo_count}"))
        for name, portraits in self._portraits_by_name.items():
            subset.add(name, portraits[:photo_count])
        return subset

    def _load_engine(self, name: str) -> Engine:
        return load_engine(name, self.model_directory, download=False)

    def _create_video_method(
        self, engine: Engine, gallery: Gallery | None = None, config: RecognizerConfig | None = None
    ) -> RecognizerMethod:
        return RecognizerMethod(
            Recognizer(gallery or self.gallery, engine, strictness=self.strictness, seed=self.seed, config=config)
        )

    def _create_single_frame_method(self, engine: Engine) -> RecognizerMethod:
        return replace(self._create_video_method(engine), is_stateful=False, stride=self.stride)
