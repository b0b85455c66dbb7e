"""`current/`: each table's current rows in one file. They follow from the versions, and can be lost.

A file's metadata has a digest of the versions that it holds, which shows when it is behind.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.locations import Location
from prereqflow.results.manifest import ALL_TERMS, Manifest
from prereqflow.store import storage
from prereqflow.store.current import Pointer
from prereqflow.store.schemas import TABLES, VERSION_TABLES, Table
from prereqflow.store.versions import version_at, version_numbers

logger = logging.getLogger(__name__)

FOLDER = "current"
Key = tuple[str, str, int]  # course, term, version

_HOLDS = b"prereqflow.holds"


def flat_name(table: Table) -> str:
    return f"{FOLDER}/{table.name}.parquet"


@dataclass(frozen=True)
class FlatTables:
    """The tables as they should be for these pointers. Only versions that the files lack are opened."""

    out: Location
    pointers: Sequence[Pointer]  # those in the catalog
    strict: bool = False  # whether a damaged version is an error, or is left out with a warning

    def stale(self) -> Iterator[tuple[Table, pa.Table]]:
        """The new content of each file that is lost or behind. The lists of versions come last."""
        for table in (*TABLES, *VERSION_TABLES):
            stored = storage.read(self.out / flat_name(table))
            if not _holds(stored, self.digest(table)):
                yield table, self._rebuilt(table, stored)

    def table(self, table: Table) -> pa.Table:
        stored = storage.read(self.out / flat_name(table))
        whole = storage.parse_parquet(stored) if _holds(stored, self.digest(table)) else None
        return self._rebuilt(table, stored) if whole is None else whole

    def digest(self, table: Table, keys: Sequence[Key] | None = None) -> str:
        chosen = [key for key in (self._keys if keys is None else keys) if _is_of(table, key)]
        return value_digest(table.schema.names, chosen)

    @cached_property
    def versions(self) -> dict[Key, dict[str, Any]]:
        """A row for each version of each course term in the catalog."""
        current, rows = set(self._keys), dict(self._listed_versions)
        for course, term, _ in current - {key for key, row in rows.items() if row["is_current"]}:
            for number in version_numbers(self.out, course, term):
                if (course, term, number) not in rows and (
                    manifest := version_at(self.out, course, term, number).manifest_if_readable()
                ):
                    rows[course, term, number] = _version_row(manifest)
        names = {key[:2] for key in current}
        return {key: rows[key] | {"is_current": key in current} for key in sorted(rows) if key[:2] in names}

    @cached_property
    def _keys(self) -> list[Key]:
        return sorted((*pointer.names, pointer.version) for pointer in self.pointers)

    @cached_property
    def _listed_versions(self) -> dict[Key, dict[str, Any]]:
        rows = []
        for table in VERSION_TABLES:
            stored = storage.parse_parquet(storage.read(self.out / flat_name(table)))
            if stored is not None and stored.column_names == table.schema.names:
                rows += stored.to_pylist()
        return {(row["course"], row.get("term", ALL_TERMS), row["version"]): row for row in rows}

    def _rebuilt(self, table: Table, stored: bytes | None) -> pa.Table:
        keys = [key for key in self._keys if _is_of(table, key)]
        if table in VERSION_TABLES:
            rows = [row for key, row in self.versions.items() if _is_of(table, key)]
            whole, held = pa.Table.from_pylist(rows, table.schema), [k for k in keys if k in self.versions]
        else:
            parts = self._stored_parts(table, stored)
            held = [key for key in keys if key in parts or self._add_part(parts, table, key)]
            whole = pa.concat_tables([table.schema.empty_table(), *(parts[key] for key in held)])
        return whole.replace_schema_metadata({_HOLDS: self.digest(table, held)})

    def _stored_parts(self, table: Table, stored: bytes | None) -> dict[Key, pa.Table]:
        keys = sorted(key for key, row in self._listed_versions.items() if row["is_current"])
        if not _holds(stored, self.digest(table, keys)) or (old := storage.parse_parquet(stored)) is None:
            return {}
        by = ["course", "version"] if table.of_course else ["course", "term", "version"]
        groups = old.group_by(by, use_threads=False).aggregate([([], "count_all")]).to_pylist()
        sizes = {(g["course"], ALL_TERMS if table.of_course else g["term"]): g["count_all"] for g in groups}
        parts, start = {}, 0
        for key in keys:
            if _is_of(table, key):
                parts[key] = old.slice(start, sizes.get(key[:2], 0))
                start += len(parts[key])
        return parts

    def _add_part(self, parts: dict[Key, pa.Table], table: Table, key: Key) -> bool:
        try:
            parts[key] = version_at(self.out, *key).keyed_table(table)
        except DataError as error:
            if self.strict:
                raise
            logger.warning("%s lacks rows: %s", flat_name(table), error)
        return key in parts


def _is_of(table: Table, key: Key) -> bool:
    return table.of_course == (key[1] == ALL_TERMS)


def _holds(stored: bytes | None, digest: str) -> bool:
    empty = storage.parse_parquet(stored, schema_only=True)
    return empty is not None and (empty.schema.metadata or {}).get(_HOLDS) == digest.encode()


def _version_row(manifest: Manifest) -> dict[str, Any]:
    own = {"course", "term", "version", "term_start", "term_end", "method", "finding", "format_version"}
    return {
        **manifest.model_dump(include=own),
        **manifest.counts.model_dump(include={"students", "responses", "skills"}),
        "published_at": manifest.published_at.replace(tzinfo=None),
        "warnings": "\n".join(manifest.warnings) or None,
        "check_result": manifest.check.get("result"),
        "map_result": manifest.map_check.get("result"),
        "map_z": manifest.map_check.get("z"),
        "check_improvement": manifest.check.get("improvement"),
    }
