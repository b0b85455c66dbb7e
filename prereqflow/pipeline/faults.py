"""Keeping unforeseen errors private: their text may quote a student's row or a connection string."""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from prereqflow.errors import PrereqflowError


@contextmanager
def private_faults(stage: str, log: Path) -> Iterator[None]:
    """Let only our own messages out. Any other error's traceback goes to `log`, in the private folder."""
    log.unlink(missing_ok=True)
    try:
        yield
    except PrereqflowError as error:
        raise error from None
    except Exception as error:
        raise PrereqflowError(f"{stage}: {_safe_account(error, log)}") from None


def _safe_account(error: Exception, log: Path) -> str:
    if os.strerror(errno.ENOSPC) in str(error):
        return "the disk is full; free some space and run again"
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return "out of memory; lower execution.workers, or use a larger machine"
    if isinstance(error, OSError) and error.errno:
        return f"{os.strerror(error.errno)}: {error.filename}" if error.filename else os.strerror(error.errno)
    with suppress(OSError):
        log.touch(mode=0o600)
        log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return f"unexpected {type(error).__name__}; the details, which may name students, are in {log}"
