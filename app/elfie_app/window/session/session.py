"""Creates the window's models and connects them."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer
from threadpoolctl import threadpool_limits

from elfie.formatting import TRACK_LIMIT_MESSAGE
from elfie.options import ENGINES
from elfie_app.window.session.arrival_alerts import ArrivalAlerts
from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.last_source import load_last_source, save_last_source
from elfie_app.window.session.mqtt_controller import MqttController
from elfie_app.window.session.notifications import Notification, Notifier
from elfie_app.window.session.preferences import Preferences
from elfie_app.window.session.presence_controller import PresenceController
from elfie_app.window.session.recognition_controller import RecognitionController
from elfie_app.window.session.scan_model import ScanModel
from elfie_app.window.session.sighting_history import SightingHistory
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.session.source_spec import ReopenableSpec, SourceKind
from elfie_app.window.session.video_exporter import VideoExporter
from elfie_app.window.session.visitors_model import VisitorsModel


class Session(QObject):
    """The composition root. Only the main window holds it, and passes each view the models that it needs."""

    def __init__(
        self,
        spec: ReopenableSpec | None,
        gallery_path: Path | None,
        engine_name: str | None,
        models_directory: Path | None,
    ) -> None:
        """Open the source `spec`, or the last one if None. Raise ElfieError if the gallery cannot be opened."""
        super().__init__()
        # Qt may fork (to find D-Bus, for example), which deadlocks OpenBLAS if another thread is using its pool.
        threadpool_limits(1, "blas")
        self.notifier = Notifier()
        self.preferences = Preferences(self.notifier.show_warning)
        spec, fallback_reason = (spec, "") if spec else load_last_source(self.preferences)
        if fallback_reason:
            # Deferred, since the banner does not exist yet.
            QTimer.singleShot(0, partial(self.notifier.notified.emit, Notification(fallback_reason)))
        engine_name = engine_name or self.preferences.get_option("engine", ENGINES, "auto")
        self.engines = EngineManager(engine_name, models_directory, self.notifier)
        self.galleries = GalleryController(
            gallery_path, self.engines, self.notifier, is_demo=spec.kind is SourceKind.DEMO
        )
        self.people_model = self.galleries.people_model
        self.recognition = RecognitionController(self.galleries, self.engines, self.preferences, self.notifier)
        self.source = SourceController(self.recognition.recognition_thread.submit_frame)
        self.frame_model = FrameModel(self.source, self.recognition.recognition_thread)
        self.scan = ScanModel(self.source, self.galleries, self.engines, self.recognition, self.notifier)
        self.video_exporter = VideoExporter(self.source, self.galleries, self.engines, self.recognition, self.notifier)
        self.presence = PresenceController(self.source, self.frame_model)
        self.sighting_history = SightingHistory(self.galleries, self.preferences, self.notifier)
        self.visitors_model = VisitorsModel(self.galleries, self.preferences, self.notifier)
        self.arrival_alerts = ArrivalAlerts(self.galleries, self.preferences)
        self.mqtt = MqttController(self.presence, self.galleries, self.preferences, self.notifier)
        self._connect_signals()
        self.open_source(spec)

    def open_source(self, spec: ReopenableSpec) -> None:
        """Open `spec` with the matching gallery. The demo neither uses the user's gallery nor downloads."""
        is_demo = spec.kind is SourceKind.DEMO
        self.galleries.select_gallery(is_demo=is_demo)
        self.source.open(spec)
        self.engines.set_download_allowed(not is_demo)

    def close(self) -> None:
        """Request every thread to stop, and wait briefly for the last sightings and events to be written."""
        for component in (self.source, self.scan, self.video_exporter, self.recognition, self.engines, self.galleries):
            component.close()
        self.presence.end_segment()
        for output in (self.visitors_model, self.sighting_history, self.mqtt):
            output.close()
        self.preferences.save()

    def _connect_signals(self) -> None:
        self.recognition.invalidated.connect(self.frame_model.clear_faces)
        self.frame_model.track_limit_reached.connect(partial(self.notifier.show_warning, TRACK_LIMIT_MESSAGE))
        self.source.changed.connect(self._save_first_camera)
        self.source.changed.connect(self._save_last_source)
        self.presence.person_seen.connect(self.sighting_history.add_sighting)
        self.presence.withdrawn.connect(self.sighting_history.withdraw_sighting)
        self.presence.visitor_seen.connect(self.visitors_model.add_visit)
        self.presence.live_events_occurred.connect(self.arrival_alerts.add_events)
        self.visitors_model.remembering_changed.connect(self.sighting_history.set_crop_storage)
        self.sighting_history.set_crop_storage(self.visitors_model.is_remembering)
        self.people_model.renamed.connect(self.frame_model.rename_people)

    def _save_last_source(self) -> None:
        if self.source.spec and self.source.state.phase is SourcePhase.PLAYING:
            save_last_source(self.preferences, self.source.spec, self.source.state)

    def _save_first_camera(self) -> None:
        """Save the first camera that works as the default. A fallback camera never replaces a saved one."""
        state = self.source.state
        is_camera_playing = state.kind is SourceKind.CAMERA and state.phase is SourcePhase.PLAYING
        if is_camera_playing and not self.preferences.get_text("camera"):
            self.preferences.set_value("camera", state.label)
