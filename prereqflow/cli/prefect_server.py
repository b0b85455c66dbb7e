"""A Prefect server for the length of a command: the one in PREFECT_API_URL, else a temporary one."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module
from urllib.parse import urlsplit

from prereqflow.errors import PrereqflowError
from prereqflow.files import locked

logger = logging.getLogger(__name__)

_QUIET = {
    # Prefect's own lines still reach its server, but not the terminal.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
}
# Ends the temporary server when our end of the pipe closes, as it does even after SIGKILL.
_WATCHDOG = "import os, sys; sys.stdin.read() or os.kill(int(sys.argv[1]), 15)"


def import_prefect(*, quiet: bool) -> None:
    """Prefect reads its settings once, at import."""
    for name, value in _QUIET.items() if quiet else ():
        os.environ.setdefault(name, value)
    import_module("prereqflow.flows")
    import_module("prefect")


def named_server() -> str | None:
    """The URL of the server that the user chose, once it is seen to answer."""
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    url = get_current_settings().api.url
    if url:
        with get_client(sync_client=True) as client:
            if client.api_healthcheck() is not None:
                host = urlsplit(url).netloc.rpartition("@")[2]
                raise PrereqflowError(
                    f"no Prefect server answers at {host}; start it, or unset PREFECT_API_URL"
                )
    return url


@contextmanager
def prefect_server() -> Iterator[None]:
    import_prefect(quiet=True)
    if named_server():
        yield
    else:
        with _temporary_server():
            yield


@contextmanager
def _temporary_server() -> Iterator[None]:
    """Started here rather than on demand, so that worker processes share it."""
    from prefect.server.api.server import SubprocessASGIServer
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    logger.info("%-15s starting a temporary server", "prefect")
    server, started = SubprocessASGIServer(), datetime.now(UTC)
    # Two servers that migrate a new database at once would break each other.
    with locked(get_current_settings().home / "prereqflow.lock", "another run's Prefect server to start"):
        try:
            server.start(timeout=180)
        except RuntimeError as error:
            raise PrereqflowError(f"Prefect's temporary server did not start: {error}") from None
    assert server.server_process is not None
    command = [sys.executable, "-S", "-c", _WATCHDOG, str(server.server_process.pid)]
    watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        with temporary_settings({PREFECT_API_URL: server.api_url}):
            try:
                yield
            finally:
                _wait_for_records(started)
    finally:
        watchdog.communicate(b"done")
        server.stop()


def _wait_for_records(since: datetime, seconds: float = 5) -> None:
    """Task records and logs travel in the background, and a server that is stopped at once loses some."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import TaskRunFilter
    from prefect.client.schemas.sorting import TaskRunSort
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=seconds)
    APILogWorker.drain_all(timeout=seconds)
    recent = {"expected_start_time": {"after_": since}}
    deadline, seen = time.monotonic() + seconds, None
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            runs = client.read_task_runs(
                task_run_filter=TaskRunFilter(**recent), sort=TaskRunSort.EXPECTED_START_TIME_DESC
            )
            states = [(run.id, run.state and run.state.is_final()) for run in runs]
            if states == seen and all(final for _, final in states):
                return
            seen = states
            time.sleep(0.1)
