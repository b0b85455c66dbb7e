"""Progress of long stages, which the terminal shows and a library caller may ignore."""

import logging
import time

logger = logging.getLogger("prereqflow.progress")


class Progress:
    """Logs how far a stage has come, at most once every few seconds, so short stages stay silent."""

    def __init__(self, stage: str, every: float = 10.0) -> None:
        self._stage, self._every, self._last = stage, every, time.monotonic()

    def update(self, detail: str) -> None:
        if time.monotonic() - self._last >= self._every:
            self._last = time.monotonic()
            logger.info("%s: %s", self._stage, detail)
