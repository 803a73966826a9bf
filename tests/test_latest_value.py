import threading
from concurrent.futures import ThreadPoolExecutor

from elfie.latest_value import LatestValue


def test_take_returns_only_the_most_recent_value_once():
    latest = LatestValue()
    latest.put(1)
    latest.put(0)
    assert (latest.take(), latest.take(0), latest.value) == (0, None, 0)


def test_requeue_repeats_the_value_until_cleared():
    latest = LatestValue()
    latest.put(1)
    latest.take()
    latest.requeue()
    assert latest.take(0) == 1
    latest.clear()
    latest.requeue()
    assert (latest.is_pending, latest.value) == (False, None)


def test_close_unblocks_take_and_keeps_the_pending_value():
    latest = LatestValue()
    with ThreadPoolExecutor(1) as executor:
        taken = executor.submit(lambda: list(iter(latest.take, None)))
        latest.put(1)
        latest.close()
        assert taken.result(30) == [1]


def test_put_notifies_a_shared_condition():
    condition = threading.Condition()
    latest = LatestValue(condition)
    with condition:
        threading.Thread(target=latest.put, args=[1]).start()
        assert condition.wait(30)
        assert latest.take() == 1
