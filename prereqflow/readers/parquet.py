"""Parquet files through DuckDB: a user's, read as text like any other table, and our own."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.readers.delimited import Row


def exact_path(path: Path) -> str:
    """A path as a SQL string that DuckDB will not take for a glob or a URL."""
    return db.literal(glob.escape(str(path.absolute())))


def scan(path: Path) -> str:
    return f"read_parquet({exact_path(path)}, hive_partitioning = false)"


def write(connection: duckdb.DuckDBPyConnection, query: str, target: Path) -> int:
    """Save the result of a query, and return its row count."""
    [(rows,)] = connection.execute(f"copy ({query}) to {db.literal(target)} (format parquet)").fetchall()
    return rows


def as_text(connection: duckdb.DuckDBPyConnection, path: Path) -> str:
    """A query for a file's rows: their number as `line`, and each column as text in c0, c1..."""
    cells = []
    for place, kind in enumerate(map(str, connection.sql(f"from {scan(path)}").types)):
        cell = f"#{place + 1}"
        if kind.endswith("]"):
            cell = f"array_to_string({cell}, '~~')"
        elif kind == "TIMESTAMP WITH TIME ZONE":
            cell += "::timestamp"
        cells.append(f"{cell}::varchar as c{place}")
    return f"select row_number() over () as line, {', '.join(cells)} from {scan(path)}"


def read_header(path: Path, name: str) -> list[str]:
    with _reading(name) as connection:
        return connection.sql(f"from {scan(path)}").columns


def read_rows(path: Path, name: str) -> Iterator[Row]:
    with _reading(name) as connection:
        connection.execute(as_text(connection, path))
        while batch := connection.fetchmany(1000):
            for line, *values in batch:
                cells = [value or "" for value in values]
                yield Row(line, cells, "\t".join(cells) + "\n")


@contextmanager
def _reading(name: str) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with db.connect() as connection:
            yield connection
    except duckdb.Error:
        raise DataError(f"{name} is a cut-off or damaged Parquet file; export or copy it again") from None
