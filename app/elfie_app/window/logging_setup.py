"""File logging, with stream passwords redacted."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from elfie.filesystem import USER_DIRECTORIES
from elfie.media.redaction import redact_secrets


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact_secrets(super().format(record))


def get_log_path() -> Path:
    return USER_DIRECTORIES.user_log_path / "elfie.log"


@contextmanager
def log_to_file() -> Iterator[None]:
    handler: logging.Handler
    try:
        get_log_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handler = RotatingFileHandler(get_log_path(), maxBytes=500_000, backupCount=1, encoding="utf-8")
    except OSError:
        handler = logging.StreamHandler()  # a full or read-only disk must not prevent startup
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(threadName)s: %(message)s"))
    logger = logging.getLogger("elfie_app")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
