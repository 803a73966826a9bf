import threading

import pytest

from elfie.parallel import map_in_threads


def test_items_run_concurrently_and_results_keep_order():
    second_done = threading.Event()

    def process_item(item):
        if item == "first":
            assert second_done.wait(10)
        second_done.set()
        return item.upper()

    with map_in_threads(process_item, ["first", "second"]) as results:
        assert list(results) == ["FIRST", "SECOND"]


def test_early_exit_cancels_pending_items_and_joins_threads():
    thread_count, started_items = threading.active_count(), []

    def process_item(item):
        started_items.append(item)
        threading.Event().wait(0.05)

    with pytest.raises(KeyboardInterrupt), map_in_threads(process_item, range(200)):
        raise KeyboardInterrupt
    assert len(started_items) < 200
    assert threading.active_count() == thread_count
