"""Background jobs, and the delivery of their results to the GUI thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from elfie.errors import Cancelled
from elfie_app.window.session.notifications import log_and_format_error

_THREAD_NAME_PREFIX = "elfie-"


def start_thread(name: str, target: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=target, name=_THREAD_NAME_PREFIX + name, daemon=True)
    thread.start()
    return thread


def list_running_threads() -> list[threading.Thread]:
    """Return the live threads of `start_thread` and of every `Worker`."""
    return [thread for thread in threading.enumerate() if thread.name.startswith(_THREAD_NAME_PREFIX)]


class MainThreadDispatcher(QObject):
    """Runs callbacks from any thread on the GUI thread, in order. `close` discards those not yet run."""

    _posted = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.is_closed = False
        self._posted.connect(self._on_posted, Qt.ConnectionType.QueuedConnection)

    def post(self, callback: Callable[[], object]) -> None:
        if not self.is_closed:
            self._posted.emit(callback)

    def close(self) -> None:
        self.is_closed = True

    def _on_posted(self, callback: Callable[[], object]) -> None:
        if not self.is_closed:
            callback()


class CoalescedSignal:
    """Calls `slot` on the GUI thread once for any number of `emit` calls, so that a busy event loop has no backlog."""

    def __init__(self, dispatcher: MainThreadDispatcher, slot: Callable[[], object]) -> None:
        self._dispatcher, self._slot = dispatcher, slot
        self._is_pending = False

    def emit(self) -> None:
        if not self._is_pending:
            self._is_pending = True
            self._dispatcher.post(self._call_slot)

    def _call_slot(self) -> None:
        self._is_pending = False  # reset first, so that an `emit` during the slot is not lost
        self._slot()


class Job:
    """The progress and cancellation state of one background task. The status bar shows jobs that have a `title`.

    With `has_partial_result`, a result that the task returns is delivered even if the job has been cancelled.
    """

    def __init__(self, title: str = "", *, is_cancellable: bool = True, has_partial_result: bool = False) -> None:
        self.title = title
        self.is_cancellable = is_cancellable
        self.has_partial_result = has_partial_result
        self.progress = (0, 0)
        self.is_cancelled = False
        self.is_finished = False

    def report_progress(self, completed_count: int, total_count: int) -> None:
        """Record progress, as a `ProgressCallback`. Raise `Cancelled` if the job has been cancelled."""
        self.progress = (completed_count, total_count)
        if self.is_cancelled:
            raise Cancelled

    def cancel(self) -> None:
        self.is_cancelled = True


class Worker:
    """Runs tasks in submission order on one thread, which ends after `close`. Call its methods on the GUI thread."""

    def __init__(self, name: str, on_error: Callable[[str], object]) -> None:
        self._default_on_error = on_error
        self._executor = ThreadPoolExecutor(1, _THREAD_NAME_PREFIX + name)
        self._dispatcher = MainThreadDispatcher()
        self._unfinished_jobs: set[Job] = set()

    def submit[T](
        self,
        task: Callable[[Job], T],
        on_result: Callable[[T], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        job: Job | None = None,
    ) -> Job:
        """Queue `task`, then call `on_result` with its result or `on_error` with a message, on the GUI thread.

        Neither is called if `job` is cancelled or the worker is closed at any time before delivery.
        """
        job = job or Job()
        if not self._dispatcher.is_closed:
            self._unfinished_jobs.add(job)
            future = self._executor.submit(_run_task, task, job)
            future.add_done_callback(partial(self._on_done, job, on_result, on_error or self._default_on_error))
        return job

    def close(self) -> None:
        """Cancel the cancellable jobs without waiting. The others, such as a confirmed edit, still run."""
        self._dispatcher.close()
        for job in self._unfinished_jobs.copy():
            if job.is_cancellable:
                job.cancel()
        self._executor.shutdown(wait=False)

    def _on_done[T](
        self, job: Job, on_result: Callable[[T], object] | None, on_error: Callable[[str], object], future: Future[T]
    ) -> None:
        error = future.exception()
        if error is None and on_result:
            self._dispatcher.post(partial(_deliver_outcome, job, on_result, future.result()))
        elif error is not None and not isinstance(error, Cancelled):
            self._dispatcher.post(partial(_deliver_outcome, job, on_error, log_and_format_error(error)))
        self._unfinished_jobs.discard(job)
        job.is_finished = True


def _run_task[T](task: Callable[[Job], T], job: Job) -> T:
    if job.is_cancelled:
        raise Cancelled
    return task(job)


def _deliver_outcome[T](job: Job, callback: Callable[[T], object], outcome: T) -> None:
    if job.has_partial_result or not job.is_cancelled:
        callback(outcome)
