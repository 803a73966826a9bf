import threading

import pytest

from elfie.errors import ElfieError
from elfie_app.window.session.workers import CoalescedSignal, Job, MainThreadDispatcher, Worker, list_running_threads


@pytest.fixture
def errors():
    return []


@pytest.fixture
def worker(qapp, errors):
    worker = Worker("test", errors.append)
    yield worker
    worker.close()


def wait_for_thread(worker):
    """Wait until the submitted jobs have finished, without delivering their results."""
    finished = threading.Event()
    worker.submit(lambda _: finished.set())
    assert finished.wait(30)


def drain_worker(qapp, worker):
    wait_for_thread(worker)
    qapp.processEvents()


def test_tasks_run_in_order_on_worker_thread_and_deliver_on_gui_thread(qapp, worker):
    results = []
    jobs = [
        worker.submit(
            lambda _, index=index: (index, threading.current_thread()),
            lambda result: results.append((*result, threading.current_thread())),
        )
        for index in range(3)
    ]
    drain_worker(qapp, worker)
    [worker_thread] = list_running_threads()
    assert results == [(index, worker_thread, threading.main_thread()) for index in range(3)]
    assert all(job.is_finished for job in jobs)


def test_error_goes_to_job_handler_or_else_default_handler(qapp, worker, errors):
    def raise_error(_):
        raise ElfieError("the disk is full")

    job_errors = []
    worker.submit(raise_error, on_error=job_errors.append)
    worker.submit(lambda _: 1 / 0)
    drain_worker(qapp, worker)
    assert job_errors == ["The disk is full"]
    [message] = errors
    assert "ZeroDivisionError" in message


def test_job_cancelled_in_queue_does_not_run(qapp, worker):
    unblocked, calls = threading.Event(), []
    worker.submit(lambda _: unblocked.wait(30))
    job = worker.submit(calls.append, calls.append)
    job.cancel()
    unblocked.set()
    drain_worker(qapp, worker)
    assert (calls, job.is_finished) == ([], True)


def test_job_cancelled_while_running_stops_at_next_progress_report(qapp, worker, errors):
    def cancel_and_report(job):
        job.cancel()
        job.report_progress(1, 3)
        job.report_progress(2, 3)

    job = worker.submit(cancel_and_report)
    drain_worker(qapp, worker)
    assert (job.progress, job.is_finished, errors) == ((1, 3), True, [])


@pytest.mark.parametrize(("has_partial_result", "expected"), [(False, []), (True, ["result"])])
def test_job_cancelled_before_delivery_delivers_only_partial_result(qapp, worker, has_partial_result, expected):
    results = []
    job = worker.submit(lambda _: "result", results.append, job=Job(has_partial_result=has_partial_result))
    wait_for_thread(worker)
    job.cancel()
    qapp.processEvents()
    assert results == expected


def test_close_runs_only_non_cancellable_jobs_and_delivers_nothing(qapp, worker):
    unblocked, calls, results = threading.Event(), [], []
    worker.submit(lambda _: unblocked.wait(30))
    worker.submit(lambda _: calls.append("cancellable"), results.append)
    worker.submit(lambda _: calls.append("required"), results.append, job=Job(is_cancellable=False))
    [thread] = list_running_threads()
    worker.close()
    worker.submit(lambda _: calls.append("after close"), results.append)
    unblocked.set()
    thread.join(30)
    qapp.processEvents()
    assert (calls, results, thread.is_alive()) == (["required"], [], False)


def test_coalesced_signal_calls_slot_once_per_batch_of_emits(qapp):
    calls = []
    signal = CoalescedSignal(MainThreadDispatcher(), lambda: calls.append(None))
    for expected_count in (1, 2):
        for _ in range(100):
            signal.emit()
        qapp.processEvents()
        assert len(calls) == expected_count
