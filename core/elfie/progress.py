"""Progress reporting for slow operations."""

from collections.abc import Callable

ProgressCallback = Callable[[int, int], object]
"""Called with (done, total). It may raise `Cancelled` to stop the operation."""


def scale_progress(progress: ProgressCallback | None, start: int, end: int, total: int) -> ProgressCallback:
    """Return a callback for a subtask that covers the range from `start` to `end` of its parent's `total`."""

    def report_progress(subtask_done: int, subtask_total: int) -> None:
        if progress:
            progress(start + (end - start) * subtask_done // subtask_total, total)

    return report_progress
