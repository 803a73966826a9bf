"""Exceptions of the public API."""


class ElfieError(Exception):
    """An error that the user can correct. The message is one line: what failed, why, and the remedy if there is one."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the operation that reports to it."""
