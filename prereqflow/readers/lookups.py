"""Work that is done in Python once for each distinct value, and joined back to the rows in SQL."""

import json
from collections.abc import Iterable, Sequence

import duckdb

from prereqflow import db


def distinct(connection: duckdb.DuckDBPyConnection, expression: str) -> dict[str, int]:
    """How often each value of a SQL expression occurs in `source_rows`, nulls aside."""
    return dict(connection.execute(db.query("staging/distinct", expression=expression)).fetchall())


def create_lookup(
    connection: duckdb.DuckDBPyConnection, name: str, rows: Iterable[Sequence[object]], **types: str
) -> None:
    """Make a table. As one JSON text the rows arrive quickly, and without the import of pandas or Arrow."""
    values = json.dumps([dict(zip(types, row, strict=True)) for row in rows], default=str)
    source = f"from_json({db.literal(values)}, {db.literal(json.dumps([types]))})"
    connection.execute(f"create or replace table {name} as select unnest({source}, max_depth := 2)")
