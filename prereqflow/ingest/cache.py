"""A source's private folder: what earlier runs left in it, and whether that can still be trusted.

    ingest.json        the index
    files/<key>/       one file or query result, staged, with its rejected rows
    terms/<key>.parquet
    scratch/           work in progress

The index holds the SHA-256 of each file that it names. So the files and the index may be written in any
order and cut short at any point: whatever does not match is made again.
"""

import os
import shutil
import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from prereqflow.digests import file_digest, value_digest
from prereqflow.files import replace_file

INDEX = "ingest.json"

# A second write within one tick of the file system's clock leaves a file's times as they were.
_CLOCK_TICK_NS = 2_000_000_000


class Part(BaseModel, frozen=True):
    """The rows of one table that fall in one course term, or in none if `term` is None."""

    course: str
    term: str | None
    rows: int
    graded: int
    timed: int
    latest: datetime | None
    has_clock: bool  # whether times are finer than days
    has_ambiguous_dates: bool  # whether they could be day-first or month-first
    is_in_doubt: bool  # whether that would move a row to another term
    checksum: str


class Table(BaseModel):
    """A staged table. A file has one, and an archive or a workbook may have several."""

    path: str
    sha256: str
    member: str  # what follows the file's name, such as `/train.txt`
    format: str
    grain: str
    rows_left_out: dict[str, int]
    split_key: str = ""  # the settings under which `parts` were counted
    parts: list[Part] = []


class Steps(BaseModel, frozen=True):
    """The steps of a course term, and the graded rows that did not become one."""

    path: str
    sha256: str
    digest: str
    rows_left_out: dict[str, int]


class Index(BaseModel):
    digests: dict[str, str] = {}  # a file's signature: its SHA-256
    files: dict[str, list[Table]] = {}
    terms: dict[str, Steps] = {}


def signature(path: Path) -> str:
    """Changes whenever the file does. The change time covers tools that put the modification time back."""
    status = path.stat()
    return value_digest(
        os.fsencode(path).hex(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    )


class Cache:
    """`old` is what the last run left. This run puts what it makes or still needs in `new`."""

    def __init__(self, folder: Path, refresh: bool) -> None:
        self.folder, self.scratch, self.refresh = folder, folder / "scratch", refresh
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        remove(self.scratch)
        for name in ("files", "terms", "scratch"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        try:
            self.old = Index.model_validate_json((folder / INDEX).read_bytes())
        except (FileNotFoundError, ValidationError):
            self.old = Index()
            replace_file(folder / INDEX, b"{}")
        self.new = Index()

    def digest(self, path: Path) -> str:
        """A file's SHA-256, which is read again only if the file may have changed."""
        key = signature(path)
        is_settled = time.time_ns() - path.stat().st_ctime_ns > _CLOCK_TICK_NS
        known = self.new.digests.get(key) or (None if self.refresh else self.old.digests.get(key))
        digest = known or file_digest(path)
        if is_settled:
            self.new.digests[key] = digest
        return digest

    def is_intact(self, entry: Table | Steps) -> bool:
        path = self.folder / entry.path
        return path.is_file() and self.digest(path) == entry.sha256

    def save(self) -> None:
        """Write the new index, and remove all that it does not name."""
        self._write(self.new)
        self.keep_files(self.new.files)
        for path in set(self.folder.glob("terms/*")) - {
            self.folder / s.path for s in self.new.terms.values()
        }:
            remove(path)

    def save_progress(self) -> None:
        """After a failure: add what was finished to the old index, so that the next try starts from there."""
        self._write(Index(**{name: entries | getattr(self.new, name) for name, entries in self.old}))

    def keep_files(self, keys: Collection[str]) -> None:
        for path in (self.folder / "files").iterdir():
            if path.name not in keys:
                remove(path)

    def _write(self, index: Index) -> None:
        content = index.model_dump_json()
        if content != self.old.model_dump_json():
            replace_file(self.folder / INDEX, content.encode())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
