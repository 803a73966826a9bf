"""The signals that ask the process to end."""

import signal

# SIGHUP is a closed terminal, and SIGBREAK is Ctrl-Break on Windows.
_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def list_termination_signals() -> list[signal.Signals]:
    """Return those that this platform has, except any that the process was started to ignore, as by `nohup`."""
    numbers = [number for number in signal.Signals if number.name in _SIGNAL_NAMES]
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
