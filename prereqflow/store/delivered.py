"""What a warehouse gets: the flat tables, the catalog's other views, the history of edges, and the runs."""

import re
from dataclasses import dataclass
from itertools import takewhile

import duckdb
import pyarrow as pa

from prereqflow.store.schemas import KEYS, TABLES, VERSION_TABLES, Table

# A table's key is as many of these as it starts with.
_NAMING = {"run_id", "course", "term", "version", "student", "exercise", "opportunity"}
_NAMING |= {"skill", "prerequisite", "before", "brief", "skill_a", "skill_b"}
_NAMING |= {"taken", "grade", "suggestion", "tag_verdict"}
# By DuckDB's name. Anything else, such as a list, is delivered as text.
_PORTABLE = {
    "BOOLEAN|DATE|TIMESTAMP|INTEGER": None,
    "U?[A-Z]+INT": "bigint",
    "DOUBLE|FLOAT|DECIMAL.*": "double",
}


def commented(name: str, kind: pa.DataType, comment: str) -> pa.Field:
    return pa.field(name, kind, metadata={"comment": comment})


@dataclass(frozen=True)
class Shape:
    """A table in a warehouse, without its prefix and its rows."""

    name: str
    comment: str
    schema: pa.Schema
    has_null_term: bool = False  # in the rows of a course's own graph

    @property
    def key(self) -> list[str]:
        return list(takewhile(_NAMING.__contains__, self.schema.names))

    @property
    def null_in_key(self) -> set[str]:
        """Such a key gets a unique index, since a primary key holds no null."""
        return set(self.key) & ({"grade", "term"} if self.has_null_term else {"grade"})

    @property
    def comments(self) -> dict[str, str]:
        return {field.name: (field.metadata or {}).get(b"comment", b"").decode() for field in self.schema}


FLAT = {table.name: table for table in (*TABLES, *VERSION_TABLES)}
HISTORY: dict[str, Table] = {f"all_{table.name}": table for table in TABLES if table.file == "edges"}
RUNS = Shape(
    "runs",
    "One row per run and course term, whether or not anything changed.",
    pa.schema(
        [
            commented("run_id", pa.string(), "The same in all rows of one run."),
            KEYS.field("course"),
            commented("term", pa.string(), "The term's name, or null for the graph over all terms."),
            commented("status", pa.string(), "Such as published, unchanged, held back or failed."),
            commented("succeeded", pa.bool_(), "False if this course term failed the run."),
            commented("version", pa.int32(), "The version in force after the run, if there is one."),
            commented("started_at", pa.timestamp("us"), "When the run began, in UTC."),
            commented("finished_at", pa.timestamp("us"), "When its last graph was done, in UTC."),
        ]
    ),
    has_null_term=True,
)


def delivered_views(catalog: str) -> list[str]:
    """The catalog's views that are delivered. Of those over every version, only the edges are."""
    names = re.findall(r"^create or replace view (\w+)", catalog, re.MULTILINE)
    return [name for name in dict.fromkeys(names) if name in HISTORY or not name.startswith("all_")]


def shape_of(catalog: duckdb.DuckDBPyConnection, view: str) -> Shape:
    [(comment,)] = catalog.execute(
        "select comment from duckdb_views() where view_name = $1", [view]
    ).fetchall()
    if table := (FLAT | HISTORY).get(view):
        return Shape(view, comment, table.schema)
    comments = {name: text or "" for name, _, text in _columns(catalog, view)}
    schema = view_rows(catalog, view, "limit 0").schema
    fields = [commented(field.name, field.type, comments[field.name]) for field in schema]
    return Shape(view, comment, pa.schema(fields), has_null_term=True)


def view_rows(catalog: duckdb.DuckDBPyConnection, view: str, limit: str = "") -> pa.Table:
    """In types that every warehouse has."""

    def portable(name: str, kind: str) -> str:
        cast = next((to or kind for like, to in _PORTABLE.items() if re.fullmatch(like, kind)), "text")
        value = f"""array_to_string("{name}", ', ')""" if kind.endswith("[]") else f'"{name}"'
        return f'{value}::{cast} as "{name}"'

    columns = ", ".join(portable(name, kind) for name, kind, _ in _columns(catalog, view))
    return catalog.sql(f"select {columns} from {view} {limit}").to_arrow_table()


def _columns(catalog: duckdb.DuckDBPyConnection, view: str) -> list[tuple[str, str, str | None]]:
    query = "select column_name, data_type, comment from duckdb_columns() where table_name = $1"
    return catalog.execute(f"{query} order by column_index", [view]).fetchall()
