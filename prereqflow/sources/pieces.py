"""The pieces of a source that can be read apart, each with a fingerprint that changes when it does."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa

from prereqflow.digests import value_digest
from prereqflow.locations import Location, S3Path
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import buckets
from prereqflow.sources.files import find_logs, signature
from prereqflow.sources.logs import Log
from prereqflow.sources.warehouse.fingerprints import Grouping, fetch_groups, group_rows


@dataclass(frozen=True)
class Fetched:
    files: list[Path]
    fingerprints: dict[str, str]  # of what was fetched, which may be newer than what was listed
    # Given the logs in the files: a table of `file` or `line`, and `piece`, a place among `fingerprints`.
    places: Callable[[list[Log]], pa.Table]


class Pieces(Protocol):
    @property
    def fingerprints(self) -> dict[str, str]: ...

    def fetch(self, names: Collection[str] | None, folder: Path) -> Fetched:
        """These pieces, or all of them, as local files."""


def list_pieces(source: SourceSettings, scratch: Path, secret: Callable[[str], str] | None) -> Pieces | None:
    """None for a query in a database that cannot give fingerprints."""
    if source.query:
        grouping = group_rows(source, scratch, secret)
        return _Groups(grouping) if grouping else None
    found: dict[Location, object] = {path: signature(path) for path in find_logs(source)}
    found |= {path: facts["ETag"] for path, facts in buckets.find_objects(source).items()}
    return _Files({path: value_digest(mark) for path, mark in found.items()})


@dataclass(frozen=True)
class _Files:
    marks: dict[Location, str]

    @property
    def fingerprints(self) -> dict[str, str]:
        return {ascii(str(path)): mark for path, mark in self.marks.items()}

    def fetch(self, names: Collection[str] | None, folder: Path) -> Fetched:
        chosen = [path for path in self.marks if names is None or ascii(str(path)) in names]
        copies = iter(buckets.download((path for path in chosen if isinstance(path, S3Path)), folder))
        files = [path if isinstance(path, Path) else next(copies) for path in chosen]
        numbers = {path: number for number, path in enumerate(files)}
        return Fetched(
            files,
            {ascii(str(path)): self.marks[path] for path in chosen},
            lambda logs: pa.table({"file": np.arange(len(logs)), "piece": [numbers[x.path] for x in logs]}),
        )


@dataclass(frozen=True)
class _Groups:
    grouping: Grouping

    @property
    def fingerprints(self) -> dict[str, str]:
        return self.grouping.fingerprints

    def fetch(self, names: Collection[str] | None, folder: Path) -> Fetched:
        path, fingerprints, groups = fetch_groups(self.grouping, names, folder)
        lines = np.arange(1, len(groups) + 1, dtype=np.int32)
        return Fetched([path], fingerprints, lambda _: pa.table({"line": lines, "piece": groups}))
