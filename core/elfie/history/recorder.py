"""Writes sightings to the history on a background thread, so that a slow disk never stalls recognition."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from elfie.errors import ElfieError
from elfie.history.records import SightingRecord
from elfie.history.store import History

COMMIT_INTERVAL_SECONDS = 1.0
_EXPIRY_INTERVAL_SECONDS = 3600.0
_MAX_PENDING_COUNT = 10_000


@dataclass
class _Operation:
    record: SightingRecord
    crop: bytes | None = None
    is_withdrawal: bool = False


class HistoryRecorder:
    """Commits every `COMMIT_INTERVAL_SECONDS`, which bounds what a crash loses, and erases expired rows hourly.

    After a failure it keeps the changes and retries. `on_error` is called once per distinct error, and `on_commit` with
    the crops of the rows written, by row id; both run on the recorder's thread. Crops reach the disk only while
    `should_store_crops` is set.
    """

    def __init__(
        self,
        history: History,
        on_error: Callable[[ElfieError], object],
        on_commit: Callable[[Mapping[int, bytes]], object] | None = None,
    ) -> None:
        self.history = history
        self.should_store_crops = False
        self._on_error, self._on_commit = on_error, on_commit
        self._pending: deque[_Operation] = deque(maxlen=_MAX_PENDING_COUNT)
        self._latest_by_name: dict[str | None, _Operation] = {}
        self._pending_lock, self._commit_lock = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="elfie-recorder", daemon=True)
        self._thread.start()

    @property
    def has_pending_changes(self) -> bool:
        return bool(self._pending)

    def add_sighting(self, record: SightingRecord, crop: bytes | None = None) -> None:
        """Queue `record`, which may be as short as one frame: contiguous records become one row."""
        with self._pending_lock:
            latest = self._latest_by_name.get(record.name)
            if latest and latest.record.is_contiguous(record):
                latest.record, latest.crop = latest.record.merge(record), latest.crop or crop
            else:
                self._latest_by_name[record.name] = operation = _Operation(record, crop)
                self._pending.append(operation)

    def withdraw_sighting(self, record: SightingRecord) -> None:
        with self._pending_lock:
            self._latest_by_name.pop(record.name, None)
            self._pending.append(_Operation(record, is_withdrawal=True))

    def commit(self) -> None:
        """Write the queued changes now. If that raises `ElfieError`, they stay queued."""
        with self._commit_lock:
            with self._pending_lock:
                operations = list(self._pending)
                self._pending.clear()
                self._latest_by_name.clear()
            try:
                crops = self._write_operations(operations) if operations else None
            except ElfieError:
                with self._pending_lock:
                    self._pending = deque([*operations, *self._pending], maxlen=_MAX_PENDING_COUNT)
                raise
        if crops is not None and self._on_commit:
            self._on_commit(crops)

    def close(self, timeout_seconds: float | None = None) -> None:
        """Commit the remaining changes and end the thread, waiting up to `timeout_seconds` for that."""
        self._closed.set()
        self._thread.join(timeout_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _write_operations(self, operations: list[_Operation]) -> dict[int, bytes]:
        crops = {}
        with self.history.open_writer() as writer:
            for operation in operations:
                if operation.is_withdrawal:
                    writer.withdraw_sighting(operation.record)
                    continue
                row_id = writer.add_sighting(operation.record, operation.crop if self.should_store_crops else None)
                if row_id is not None and operation.crop:
                    crops[row_id] = operation.crop
        return crops

    def _run(self) -> None:
        last_error, expiry_time, is_closed = "", -math.inf, False
        while True:
            try:
                self.commit()
                if not is_closed and abs(time.time() - expiry_time) > _EXPIRY_INTERVAL_SECONDS:
                    expiry_time = time.time()
                    self.history.delete_expired()
            except ElfieError as error:
                if str(error) != last_error:
                    last_error = str(error)
                    self._on_error(error)
            if is_closed:
                return
            is_closed = self._closed.wait(COMMIT_INTERVAL_SECONDS)
