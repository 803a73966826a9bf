"""Converting termination signals to `KeyboardInterrupt`, so that temporary files are deleted and videos finalized."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from elfie_app.signals import list_termination_signals


@dataclass
class _InterruptState:
    is_deferring: bool = False
    is_pending: bool = False
    has_received_signal: bool = False


_state = _InterruptState()


@contextmanager
def handle_interrupts() -> Iterator[None]:
    """Raise `KeyboardInterrupt` in the block on the first termination signal, and on each later SIGINT."""
    _state.is_pending = _state.has_received_signal = False
    previous_handlers = {number: signal.signal(number, _handle_signal) for number in list_termination_signals()}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Defer the first interrupt to the end of the block, so that no output line or video frame is partial."""
    _state.is_deferring = True
    try:
        yield
    finally:
        _state.is_deferring = False
    if _state.is_pending:
        _state.is_pending = False
        raise KeyboardInterrupt


def _handle_signal(number: int, _: object) -> None:
    is_first, _state.has_received_signal = not _state.has_received_signal, True
    if is_first and _state.is_deferring:
        _state.is_pending = True
    # A closing terminal sends SIGHUP twice, and systemd sends it after SIGTERM. Neither may abort the cleanup.
    elif is_first or number == signal.SIGINT:
        raise KeyboardInterrupt
