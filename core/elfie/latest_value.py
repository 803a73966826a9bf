"""A thread-safe single-value buffer, for a consumer that must skip values rather than lag behind its producer."""

import threading


class LatestValue[T]:
    """Holds the most recent value. Each `put` overwrites it, and `take` returns each value at most once.

    Pass `condition` to share one lock with other state: a consumer can then wait on it for `is_pending` or any other
    predicate. Its lock must be reentrant, as the default is.
    """

    def __init__(self, condition: threading.Condition | None = None) -> None:
        self._condition = condition or threading.Condition()
        self._value: T | None = None
        self._is_pending = False
        self._is_closed = False

    @property
    def value(self) -> T | None:
        """The most recent value, whether or not it has been taken."""
        return self._value

    @property
    def is_pending(self) -> bool:
        return self._is_pending

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    def put(self, value: T) -> None:
        with self._condition:
            self._value, self._is_pending = value, True
            self._condition.notify_all()

    def take(self, timeout_seconds: float | None = None) -> T | None:
        """Wait for a pending value and return it. Return None on timeout, or if closed with no value pending."""
        with self._condition:
            self._condition.wait_for(lambda: self._is_pending or self._is_closed, timeout_seconds)
            was_pending, self._is_pending = self._is_pending, False
            return self._value if was_pending else None

    def requeue(self) -> None:
        """Mark the most recent value, if there is one, as pending again."""
        with self._condition:
            if self._value is not None:
                self.put(self._value)

    def clear(self) -> None:
        with self._condition:
            self._value, self._is_pending = None, False

    def close(self) -> None:
        """Make `take` non-blocking from now on, and wake any thread that waits in it."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
