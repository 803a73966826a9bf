"""The components of one engine, and the operations on photos that enrollment needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from elfie.array_types import FloatArray, Image
from elfie.engines.model import Model
from elfie.faces import cell_map
from elfie.faces.aligner import Aligner
from elfie.faces.detector import MATCH_OVERLAP_THRESHOLD, Detector, detect_faces
from elfie.faces.face import Face, Portrait
from elfie.faces.warping import FaceRegion
from elfie.identity.accumulator import ProbeAccumulator
from elfie.identity.features import FaceFeatures
from elfie.identity.fusion import ScoreFusion
from elfie.identity.templates import Template, TemplateSet
from elfie.jit import COMMON_KERNEL_MODULES
from elfie.lightfield.basis import LightFieldBasis
from elfie.tracking.appearance import ViewTable


@dataclass(frozen=True, eq=False)
class Engine:
    """Holds no per-video state, so threads may share it.

    `key` changes whenever stored templates must be rebuilt. `notice` says why `auto` fell back to `builtin`.
    """

    name: str
    key: str
    model: Model
    detector: Detector
    fusion: ScoreFusion
    notice: str | None = None

    @property
    def aligner(self) -> Aligner:
        return self.model.detector.aligner

    @property
    def preview_basis(self) -> LightFieldBasis:
        return self.model.appearances.previews

    @property
    def kernel_modules(self) -> tuple[str, ...]:
        """The modules whose kernels this engine runs on video."""
        is_builtin = self.detector is self.model.detector
        return (*COMMON_KERNEL_MODULES, cell_map.__name__) if is_builtin else COMMON_KERNEL_MODULES

    @cached_property
    def view_table(self) -> ViewTable:
        return ViewTable(self.model.appearances.patches)

    @property
    def template_lengths(self) -> Mapping[str, int]:
        """The length of each vector of a `Template`, by matcher name, in the order in which they are stored."""
        return {name: matcher.template_length for name, matcher in self.fusion.template_matchers.items()}

    def detect_faces(self, image: Image) -> list[Face]:
        """Return the faces in a photo of any size, largest first."""
        return [self.aligner.estimate_attributes(image, face).face for face in detect_faces(self.detector, image)]

    def extract_features(self, portrait: Portrait) -> FaceFeatures:
        """Align `portrait` as this engine aligns video, whichever engine enrolled it. Features are extracted lazily."""
        region = FaceRegion(portrait.image, portrait.face.affine)
        face = self.detector.detect_in_region(region)
        if face is None or face.box.compute_intersection_over_min(portrait.face.box) < MATCH_OVERLAP_THRESHOLD:
            face = portrait.face
        return FaceFeatures(self.aligner.estimate_attributes(portrait.image, face, region))

    def build_template(self, features: Sequence[FaceFeatures]) -> Template:
        return self.fusion.build_template(features)

    def compute_log_likelihood_ratios(self, templates: TemplateSet, features: Sequence[FaceFeatures]) -> FloatArray:
        """Return, for each of `templates`, the log-ratio that `features` show that person and not an impostor."""
        first, *others = (self.fusion.extract_probe(face, templates) for face in features)
        accumulator = ProbeAccumulator(self.fusion, templates, first)
        for probe in others:
            accumulator.add_probe(probe)
        return accumulator.compute_log_ratios(accumulator.compute_scores()).against_impostor
