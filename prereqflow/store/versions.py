"""The versions of a course term, and where they lie."""

import json
import re
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from prereqflow.digests import bytes_digest
from prereqflow.errors import DataError, UsageError
from prereqflow.locations import Location
from prereqflow.results.graph import SCHEMAS, Finding, Graph
from prereqflow.results.manifest import ALL_TERMS, FORMAT_VERSION, Manifest
from prereqflow.store import storage
from prereqflow.store.names import folder_name
from prereqflow.store.schemas import Table


@dataclass(frozen=True)
class Version:
    """One published version."""

    folder: Location

    def manifest(self) -> Manifest:
        path = self.folder / "manifest.json"
        try:
            fields = json.loads(storage.read(path) or b"")
            if fields["format_version"] > FORMAT_VERSION:
                raise UsageError(f"{self.folder} has format {fields['format_version']}; upgrade prereqflow")
            return Manifest.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            raise DataError(f"{path} is missing or damaged; restore it from a backup") from None

    def manifest_if_readable(self) -> Manifest | None:
        try:
            return self.manifest()
        except DataError:
            return None

    def faults(self) -> list[str]:
        """What differs from the manifest's checksums; nothing in a sound version."""
        try:
            checksums = self.manifest().files
        except DataError as error:
            return [str(error)]
        return [
            f"{self.folder / name} {'is missing' if content is None else 'has changed'}"
            for name, checksum in checksums.items()
            if (content := storage.read(self.folder / name)) is None or bytes_digest(content) != checksum
        ]

    def stored_table(self, name: str) -> pa.Table:
        return storage.read_parquet(self.folder / f"{name}.parquet")

    def table(self, name: str) -> pd.DataFrame:
        """In today's columns. What its format did not have is empty."""
        return self._table(name, self.manifest())

    def _table(self, name: str, manifest: Manifest) -> pd.DataFrame:
        tables = [SCHEMAS[name].empty_table()] if name in SCHEMAS else []
        if f"{name}.parquet" in manifest.files:
            stored = self.stored_table(name)
            tables.append(stored.select(stored.column_names[stored.column_names.index("version") + 1 :]))
        return pa.concat_tables(tables, promote_options="default").to_pandas(use_threads=False)

    def keyed_table(self, table: Table) -> pa.Table:
        """The same, with the keys."""
        parts = [table.schema.empty_table()]
        try:
            parts.append(self.stored_table(table.file))
        except DataError:
            if f"{table.file}.parquet" in self.manifest().files:
                raise
        return (
            pa.concat_tables(parts, promote_options="default").select(table.schema.names).cast(table.schema)
        )

    def graph(self) -> Graph:
        manifest = self.manifest()
        return Graph(
            **{name: self._table(name, manifest) for name in SCHEMAS},
            method=manifest.method,
            finding=Finding(manifest.finding),
            check=manifest.check,
            map_check=manifest.map_check,
            diagnostics=manifest.diagnostics,
            warnings=tuple(manifest.warnings),
        )


def term_folder(out: Location, course: str, term: str) -> Location:
    return out / _term_path(course, term)


def version_path(course: str, term: str, number: int) -> str:
    """Within the published folder."""
    return f"{_term_path(course, term)}/v{number:04d}"


def _term_path(course: str, term: str) -> str:
    if term == ALL_TERMS:
        return f"courses/{folder_name(course)}"
    return f"graphs/{folder_name(course)}/{folder_name(term)}"


def term_folders(out: Location) -> list[Location]:
    courses = (out / "graphs" / name for name in storage.names(out / "graphs"))
    return [parent / name for parent in (*courses, out / "courses") for name in storage.names(parent)]


def versions_in(folder: Location) -> dict[int, Version]:
    """By number, oldest first."""
    names = {int(name[1:]): name for name in storage.added_folders(folder) if re.fullmatch(r"v\d+", name)}
    return {number: Version(folder / names[number]) for number in sorted(names)}


def version_at(out: Location, course: str, term: str, number: int) -> Version:
    return Version(out / version_path(course, term, number))


def version_numbers(out: Location, course: str, term: str) -> list[int]:
    return list(versions_in(term_folder(out, course, term)))


def lineage(out: Location, course: str, term: str, number: int) -> list[Manifest]:
    """A version and those that it replaced in turn, newest first. It passes over rolled-back ones."""
    manifests = []
    while number:
        manifest = version_at(out, course, term, number).manifest_if_readable()
        if manifest:
            manifests.append(manifest)
        number = min(manifest.replaces or number, number - 1) if manifest else number - 1
    return manifests
