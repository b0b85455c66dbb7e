"""A Prefect server for the length of a command: the one in PREFECT_API_URL, else a temporary one."""

import logging
import os
import re
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlsplit
from urllib.request import urlopen

from prereqflow.errors import PrereqflowError
from prereqflow.files import locked

logger = logging.getLogger(__name__)

_QUIET = {
    # Prefect's own lines still reach its server, but not the terminal.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
}
_LIGHT = {
    # Written one at a time, a small course term's records cost the server as much as building it costs us.
    # What is left of a batch is written as the server stops.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
    # A run saves no block, and whoever saved one that it loads has registered the type.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
}
_START_SECONDS = 180


def import_prefect(*, quiet: bool) -> None:
    """Prefect reads its settings once, at import."""
    for name, value in _QUIET.items() if quiet else ():
        os.environ.setdefault(name, value)
    # A thread that sends a record late would start a server of Prefect's own, which nothing would stop.
    os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "false"
    # On a loaded machine the server's SQLite can stay locked for a while, which it answers with a 500.
    os.environ.setdefault("PREFECT_CLIENT_RETRY_EXTRA_CODES", "500")
    os.environ.setdefault("PREFECT_SERVER_DATABASE_TIMEOUT", "45")
    # A proxy cannot reach a server on this machine's loopback.
    exempt = [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1", "localhost"]
    if exempt[0] != "*" and not (exempt[0] or "").endswith("127.0.0.1,localhost"):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, exempt))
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


def temporary_home() -> Path | None:
    """Where a temporary server would keep its records, or None if the user has chosen a server."""
    import_prefect(quiet=True)
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    return None if settings.api.url else settings.home


@contextmanager
def prefect_server(meanwhile: Callable[[], object] | None = None) -> Iterator[None]:
    """`meanwhile` is done in the seconds that a temporary server takes to start, given a second core."""
    import_prefect(quiet=True)
    if named_server():
        yield
    else:
        with _temporary_server(meanwhile):
            yield


@contextmanager
def _temporary_server(meanwhile: Callable[[], object] | None) -> Iterator[None]:
    """Started here rather than on demand, so that worker processes share it."""
    from prefect.settings import get_current_settings

    logger.info("%-15s starting a temporary server", "prefect")
    home = get_current_settings().home
    with socket.create_server(("127.0.0.1", 0)) as listener, TemporaryFile("w+", errors="replace") as errors:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        command = [sys.executable, "-P", "-m", "prereqflow.cli.temporary_server", str(listener.fileno())]
        with ExitStack() as stack:
            # Two servers that migrate a new database at once would break each other.
            with locked(home / "prereqflow.lock", "another run's Prefect server to start"):
                # A session of its own, so that Ctrl-C leaves it time to take the last records.
                server = subprocess.Popen(
                    command,
                    env=_LIGHT | os.environ,
                    stdin=subprocess.PIPE,
                    stdout=errors,
                    stderr=errors,
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                )
                stack.callback(_stop, server)
                listener.close()
                if meanwhile and (os.cpu_count() or 1) > 1:
                    meanwhile()
                _wait_for_start(server, url, errors, home)
            stack.enter_context(_in_every_thread(url))
            stack.callback(_send_records)
            yield


@contextmanager
def _in_every_thread(url: str) -> Iterator[None]:
    """The thread that passes on the workers' records would not see Prefect's `temporary_settings`."""
    from prefect.context import refresh_global_settings_context

    os.environ["PREFECT_API_URL"] = url
    refresh_global_settings_context()
    try:
        yield
    finally:
        del os.environ["PREFECT_API_URL"]
        refresh_global_settings_context()


def _wait_for_start(server: "subprocess.Popen[bytes]", url: str, errors: IO[str], home: Path) -> None:
    """The socket is open from the first, so the request waits for the server and ends if that does."""
    try:
        urlopen(f"{url}/health", timeout=_START_SECONDS).close()
    except OSError as error:
        _stop(server)  # Its socket may close before it has written why.
        errors.seek(0)
        cause = (re.findall(r"^[\w.]+(?:Error|Exception): .*", errors.read(), re.MULTILINE) or [error])[-1]
        raise PrereqflowError(
            f"Prefect's temporary server did not start ({cause}). If a newer Prefect has used {home}, "
            "set PREFECT_HOME to another folder"
        ) from None


def _stop(server: "subprocess.Popen[bytes]") -> None:
    try:
        server.communicate(timeout=10)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()


def _send_records(seconds: float = 5) -> None:
    """Task records and logs travel in the background, and a server that is stopped at once loses some."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=seconds)
    APILogWorker.drain_all(timeout=seconds)
