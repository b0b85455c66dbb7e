"""Writes that survive a kill, and locks that do not."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file atomically. The caller holds the lock that covers it."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync(path.parent)


def file_lock(path: Path) -> FileLock:
    """A lock that the kernel holds, so that it ends with its process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Whoever may write in the folder may take the lock.
    return FileLock(path, mode=path.parent.stat().st_mode & 0o666, fallback_to_soft=False)


@contextmanager
def locked(path: Path, waiting_for: str) -> Iterator[None]:
    """Hold a lock, and say so when it takes a while to get."""
    lock = file_lock(path)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        logger.info("waiting for %s", waiting_for)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def make_private(folder: Path) -> None:
    """Leave a folder and all in it to its owner alone, even if part of it is copied elsewhere."""
    for parent, _, names in os.walk(folder):
        Path(parent).chmod(0o700)
        for name in names:
            Path(parent, name).chmod(0o600)
