"""Reading the published folder. Readers take no lock."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from prereqflow.errors import DataError, UsageError
from prereqflow.graph import SCHEMAS, Finding, Graph
from prereqflow.store.manifest import FORMAT_VERSION, Manifest
from prereqflow.store.names import folder_name


@dataclass(frozen=True, order=True)
class Pointer:
    """A row of `current.parquet`."""

    course: str
    term: str
    version: int
    published_at: datetime


@dataclass(frozen=True)
class Version:
    """One published version."""

    folder: Path

    def manifest(self) -> Manifest:
        path = self.folder / "manifest.json"
        try:
            manifest = Manifest.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            raise DataError(f"{path} is missing or damaged; restore it from a backup") from None
        if manifest.format_version > FORMAT_VERSION:
            raise DataError(f"{self.folder} has format {manifest.format_version}; upgrade prereqflow")
        return manifest

    def table(self, name: str) -> pd.DataFrame:
        return read_parquet(self.folder / f"{name}.parquet").to_pandas().drop(columns=KEY_COLUMNS)

    def graph(self) -> Graph:
        manifest = self.manifest()
        return Graph(
            **{name: self.table(name) for name in SCHEMAS},
            method=manifest.method,
            finding=Finding(manifest.finding),
            diagnostics=manifest.diagnostics,
            warnings=tuple(manifest.warnings),
        )


KEY_COLUMNS = ["course", "term", "version"]


def read_parquet(path: Path) -> pa.Table:
    """Read through one handle, so that a file replaced meanwhile is still read whole."""
    try:
        with path.open("rb") as stream:
            return pq.ParquetFile(stream).read()
    except (FileNotFoundError, pa.ArrowInvalid):
        raise DataError(f"{path} is missing or damaged; restore it from a backup") from None


def term_folder(out: Path, course: str, term: str) -> Path:
    return out / "graphs" / folder_name(course) / folder_name(term)


def version_at(out: Path, course: str, term: str, number: int) -> Version:
    return Version(term_folder(out, course, term) / f"v{number:04d}")


def version_numbers(out: Path, course: str, term: str) -> list[int]:
    """Every version of a course term, oldest first."""
    names = (path.name for path in term_folder(out, course, term).glob("v*"))
    return sorted(int(name[1:]) for name in names if re.fullmatch(r"v\d+", name))


def current(out: Path) -> list[Pointer]:
    """The current version of every course term; none before the first is published."""
    path = out / "current.parquet"
    return [Pointer(**row) for row in read_parquet(path).to_pylist()] if path.exists() else []


def select(out: Path, course: str | None = None, term: str | None = None) -> list[Pointer]:
    """The published course terms that match, or an error that lists those there are."""
    pointers = current(out)
    if not pointers:
        raise UsageError(f"nothing is published in {out}; run `prereqflow run` first, or give --out")
    found = [p for p in pointers if course in (None, p.course) and term in (None, p.term)]
    if not found:
        raise UsageError(f"no published course term matches; {out} has {_listing(pointers)}")
    return found


def find(out: Path, course: str | None = None, term: str | None = None, number: int | None = None) -> Version:
    """One version, the current one by default. The course and term may be left out where only one fits."""
    found = select(out, course, term)
    if len(found) > 1:
        raise UsageError(f"choose one with --course and --term: {_listing(found)}")
    pointer = found[0]
    numbers = version_numbers(out, pointer.course, pointer.term)
    if number is not None and number not in numbers:
        listed = ", ".join(map(str, numbers))
        raise UsageError(f"{pointer.course} / {pointer.term} has no version {number}; it has {listed}")
    return version_at(out, pointer.course, pointer.term, number or pointer.version)


def _listing(pointers: list[Pointer], most: int = 10) -> str:
    more = f" and {len(pointers) - most} more" if len(pointers) > most else ""
    return ", ".join(f"{p.course} / {p.term}" for p in pointers[:most]) + more
