"""The selected face's status and posterior plot, with the buttons that correct its name."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QMenu, QToolButton

from elfie.pipeline.results import Status, TrackedFace
from elfie_app.window.actions import Actions
from elfie_app.window.formatting import describe_face_status, get_competing_names
from elfie_app.window.live.legend import PosteriorLegend
from elfie_app.window.live.plot import MAX_PLOTTED_PEOPLE, PosteriorPlot, Series
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.posterior_history import PosteriorCurves
from elfie_app.window.session.recognition_controller import RecognitionController
from elfie_app.window.theme.fonts import create_font, create_tabular_font
from elfie_app.window.widgets.factories import (
    ElidedLabel,
    create_button,
    create_column,
    create_frame,
    create_icon_button,
    create_row,
    set_style_kind,
)

_UPDATE_INTERVAL_MILLISECONDS = 95
_MIN_TRACK_AGE_SECONDS = 0.8


class PosteriorPanel(QFrame):
    """Repaints after a change, at most every _UPDATE_INTERVAL_MILLISECONDS. The curves include every frame.

    When the face has left, its plot stays until another one appears.
    """

    def __init__(
        self, frame_model: FrameModel, people_model: PeopleModel, recognition: RecognitionController, actions: Actions
    ) -> None:
        super().__init__()
        self._frame_model, self._people_model = frame_model, people_model
        self._recognition, self._actions = recognition, actions
        self.title_label = ElidedLabel(create_font(1.25, bold=True))
        self.detail_label = ElidedLabel(create_tabular_font(0.95), "muted")
        self.plot = PosteriorPlot()
        self.legend = PosteriorLegend(people_model)
        self.chart = create_frame("panel", create_row(self.plot, self.legend, spacing=14, margins=(12, 2, 16, 4)))
        self.enroll_button = create_button("", actions.enroll_face.trigger)
        self.add_photos_button = create_button("", actions.add_face_photos.trigger, "primary")
        self.merge_button = create_button("", actions.merge_candidates.trigger, "primary")
        self.reject_button = create_button("", actions.reject_name.trigger)
        heading = create_column(self.title_label, self.detail_label, spacing=0)
        header = create_row(
            heading,
            self.merge_button,
            self.add_photos_button,
            self.enroll_button,
            self.reject_button,
            self._create_export_button(),
            margins=(16, 8, 10, 2),
        )
        layout = create_column(header, self.chart, spacing=2)
        layout.setStretchFactor(self.chart, 1)
        self.setLayout(layout)
        self.setProperty("kind", "panel")
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._update_content)
        for signal in (frame_model.changed, people_model.changed):
            signal.connect(self._schedule_update)
        self._update_content()

    def _update_content(self) -> None:
        frame_model, threshold = self._frame_model, self._recognition.strictness.threshold
        face = frame_model.selected_face
        title, detail = self._describe_state(face)
        self.title_label.set_text(title)
        self.detail_label.set_text(detail)
        self._update_buttons(face)
        curves = frame_model.history.get_curves(self.plot.visible_seconds, MAX_PLOTTED_PEOPLE)
        series = self._build_series(curves)
        self.plot.set_series(curves.seconds, series, threshold)
        self.legend.set_series(series, threshold)

    def _create_export_button(self) -> QToolButton:
        button = create_icon_button("export", "Export the plot")
        menu = QMenu(button)
        menu.addActions([self._actions.export_plot_png, self._actions.export_plot_csv])
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _schedule_update(self) -> None:
        if not self._timer.isActive():
            self._timer.start(_UPDATE_INTERVAL_MILLISECONDS)

    def _describe_state(self, face: TrackedFace | None) -> tuple[str, str]:
        if face:
            return describe_face_status(face, has_enrolled_people=bool(self._people_model.items))
        if self._recognition.disabled_reason:
            return "Recognition is off", self._recognition.disabled_reason
        if self._frame_model.captured_frame and self._frame_model.latest_update is None:
            return "Getting ready…", "Faces will be marked in a moment."
        if self._frame_model.is_lagging:
            return "Catching up…", "Recognition is slower than this video, so it skips frames."
        if self._frame_model.history.samples:
            return "No face in view", "The plot shows the last face that was selected."
        return "No face in view", "When one appears, this plot shows how sure Elfie grows."

    def _build_series(self, curves: PosteriorCurves) -> list[Series]:
        series: list[Series] = []
        for name, curve in curves.curves.items():
            if name is None or self._people_model.get_person(name):
                color = self._people_model.get_color(name)
                is_color_reused = any(other.color == color for other in series)  # the palette repeats
                series.append(
                    Series(name, color, Qt.PenStyle.DotLine if is_color_reused else Qt.PenStyle.SolidLine, curve)
                )
        return series

    def _update_buttons(self, face: TrackedFace | None) -> None:
        actions, samples = self._actions, self._frame_model.history.samples
        status = face.status if face else None
        # Most tracks leave CHECKING within a few frames, so a button shown immediately would flicker.
        age_seconds = samples[-1].time - samples[0].time if samples else 0.0
        is_established = age_seconds > _MIN_TRACK_AGE_SECONDS or not self._frame_model.is_playing
        is_unidentified = status is Status.UNKNOWN or (status is Status.CHECKING and is_established)
        has_weak_evidence = face is not None and face.has_weak_evidence
        is_split = face is not None and get_competing_names(face) is not None
        set_style_kind(self.enroll_button, "primary" if status is Status.UNKNOWN else "plain")
        for button, action, is_relevant in (
            (self.enroll_button, actions.enroll_face, is_unidentified and not is_split),
            (self.merge_button, actions.merge_candidates, is_split),
            (self.add_photos_button, actions.add_face_photos, has_weak_evidence and not is_split),
            (self.reject_button, actions.reject_name, status is Status.NAMED),
        ):
            button.setText(action.text())
            button.setVisible(is_relevant and action.isEnabled())
