"""Progress lines, which the terminal shows and a library caller may ignore."""

import logging
import sys
import time

from prereqflow.text import printable

_logger = logging.getLogger("prereqflow")
_logger.addHandler(logging.NullHandler())


class Progress:
    """Logs how far a stage has come, at most once every few seconds, so short stages stay silent."""

    def __init__(self, stage: str, every: float = 10.0) -> None:
        self._stage, self._every, self._last = stage, every, time.monotonic()

    def update(self, detail: str) -> None:
        if time.monotonic() - self._last >= self._every:
            self._last = time.monotonic()
            _logger.info("%-15s %s", self._stage, detail)


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


def show_progress() -> None:
    """Send progress to standard error."""
    if not is_shown():
        _logger.addHandler(_Terminal())
        _logger.setLevel(logging.INFO)
        _logger.propagate = False


def is_shown() -> bool:
    return any(isinstance(handler, _Terminal) for handler in _logger.handlers)
