"""A version before it has a number."""

import json
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from prereqflow.digests import bytes_digest, value_json
from prereqflow.results.graph import SCHEMAS, Graph, arrow_table
from prereqflow.results.manifest import Check, Counts, Input, TermFit


@dataclass(frozen=True)
class Draft:
    course: str
    term: str  # ALL_TERMS for the course's own graph
    graph: Graph
    data_digest: str
    settings: dict[str, Any]
    inputs: list[Input]
    counts: Counts
    checks: list[Check]
    sources: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    replaces: int | None = None
    term_start: date | None = None
    term_end: date | None = None
    terms: list[TermFit] = field(default_factory=list)
    copy_of: str | None = None  # the identity, where the graph is another version's

    def noting(self, **notes: Any) -> "Draft":
        """With other `checks`, `accepted` or `replaces`, which leave its tables and identity as they are."""
        noted = replace(self, **notes)
        vars(noted).update(tables=self.tables, identity=self.identity)
        return noted

    @cached_property
    def tables(self) -> dict[str, pa.Table]:
        return {name: arrow_table(getattr(self.graph, name), schema) for name, schema in SCHEMAS.items()}

    @cached_property
    def identity(self) -> str:
        """What makes a version new. Code is left out: an upgrade that changes no table adds no version."""
        if self.copy_of:
            return self.copy_of
        # The digest of `value_digest(data_digest, settings, tables, *terms)`, which published versions hold.
        tables = {
            name: _json_object({column: _json_array(table[column]) for column in table.column_names})
            for name, table in self.tables.items()
        }
        parts = [*map(value_json, (self.data_digest, self.settings)), _json_object(tables)]
        return bytes_digest(f"[{', '.join([*parts, *map(value_json, self.terms)])}]".encode())


def _json_object(members: dict[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: {members[name]}" for name in sorted(members)) + "}"


def _json_array(column: pa.ChunkedArray) -> str:
    """Each distinct value is written once. Half a million pairs would otherwise take a gigabyte."""
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    written = np.array([json.dumps(value) for value in coded.dictionary.to_pylist()], dtype=object)
    return f"[{', '.join(written[coded.indices.to_numpy()].tolist())}]"
