"""Parallel map for slow operations that a user waits for. Live recognition uses one core."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def map_in_threads[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item]
) -> Iterator[Iterator[Output]]:
    """Yield `map(function, items)`, computed in threads. Leaving the block cancels calls that have not started."""
    # Two workers at most, because each may hold a decoded photo of hundreds of megabytes.
    pool = ThreadPoolExecutor(2)
    try:
        yield pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
