from PyQt6.QtCore import Qt

from elfie_app.window.session.workers import Job


def test_cancel_applies_to_displayed_job_and_not_to_a_newer_one(launch_window):
    app, displayed_job, newer_job = launch_window(), Job("Exporting"), Job("Preparing")
    app.wait_until(lambda: app.session.engines.engine is not None)
    app.session.notifier.job_started.emit(displayed_job)
    app.wait_until(lambda: app.get_job_text() == "Exporting…")
    app.session.notifier.job_started.emit(newer_job)
    app.qtbot.mouseClick(app.window.status_bar.cancel_button, Qt.MouseButton.LeftButton)
    assert (displayed_job.is_cancelled, newer_job.is_cancelled) == (True, False)
