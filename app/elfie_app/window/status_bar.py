"""The status bar: confirmation messages, job progress and the active engine."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QProgressBar, QStatusBar

from elfie_app.window.actions import Actions
from elfie_app.window.session.engine_manager import EngineManager
from elfie_app.window.session.notifications import Notifier
from elfie_app.window.session.workers import Job
from elfie_app.window.settings_dialog import ENGINE_DESCRIPTIONS
from elfie_app.window.theme.fonts import create_font
from elfie_app.window.widgets.factories import ElidedLabel, create_button, create_frame, create_label, create_row

_POLL_MILLISECONDS = 150
_MESSAGE_MILLISECONDS = 6000


class StatusBar(QStatusBar):
    """Polls the jobs, so that frequent progress reports are cheap and short jobs never appear."""

    def __init__(self, notifier: Notifier, engines: EngineManager, actions: Actions) -> None:
        super().__init__()
        self._engines = engines
        self._jobs: list[Job] = []
        self._displayed_job = Job()
        self.message_label = ElidedLabel(create_font(0.9))
        self.job_label = create_label(kind="caption")
        self.progress_bar = QProgressBar()
        self.progress_bar.setTextVisible(False)
        self.progress_bar.setFixedWidth(130)
        self.progress_bar.setAccessibleName("Progress")
        self.cancel_button = create_button("Cancel", self._cancel_job, "link")
        self.job_frame = create_frame("plain", create_row(self.job_label, self.progress_bar, self.cancel_button, 10))
        self.engine_button = create_button("", actions.settings.trigger, "link")
        self.engine_button.setToolTip("Change the engine")
        for link in (self.cancel_button, self.engine_button):
            link.setFont(create_font(0.9))
        layout = create_row(self.message_label, self.job_frame, self.engine_button, margins=(14, 0, 4, 1))
        layout.setStretch(0, 1)
        self.addWidget(create_frame("plain", layout), 1)
        self.setSizeGripEnabled(False)
        self.job_frame.hide()
        self._poll_timer, self._message_timer = QTimer(self), QTimer(self)
        self._poll_timer.timeout.connect(self._update_progress)
        self._message_timer.setSingleShot(True)
        self._message_timer.timeout.connect(lambda: self.message_label.set_text(""))
        notifier.job_started.connect(self._on_job_started)
        notifier.confirmed.connect(self._on_confirmed)
        engines.changed.connect(self._update_engine_button)
        self._update_engine_button()

    def _on_confirmed(self, text: str) -> None:
        self.message_label.set_text(text)
        self._message_timer.start(_MESSAGE_MILLISECONDS)

    def _on_job_started(self, job: Job) -> None:
        if job.title:
            self._jobs.append(job)
            self._poll_timer.start(_POLL_MILLISECONDS)

    def _cancel_job(self) -> None:
        self._displayed_job.cancel()  # another job may have started since the last poll
        self._update_progress()

    def _update_progress(self) -> None:
        self._jobs = [job for job in self._jobs if not (job.is_finished or job.is_cancelled)]
        self.job_frame.setVisible(bool(self._jobs))
        if not self._jobs:
            self._poll_timer.stop()
            return
        job = self._displayed_job = self._jobs[-1]
        completed_count, total_count = job.progress
        self.job_label.setText(f"{job.title}…")
        self.progress_bar.setMaximum(total_count)
        self.progress_bar.setValue(completed_count)
        self.cancel_button.setVisible(job.is_cancellable)

    def _update_engine_button(self) -> None:
        engine = self._engines.engine
        self.engine_button.setText(f"Engine: {ENGINE_DESCRIPTIONS[engine.name][0] if engine else 'not ready'}")
