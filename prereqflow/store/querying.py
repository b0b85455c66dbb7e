"""Queries against the catalog, from the command line and from Python."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from prereqflow import db, s3
from prereqflow.errors import DataError, TransientError, UsageError
from prereqflow.locations import Location, S3Path
from prereqflow.store import storage
from prereqflow.store.catalog import catalog_sql
from prereqflow.store.current import derive_pointers, in_catalog, listed_pointers
from prereqflow.store.flat import FOLDER, FlatTables, flat_name
from prereqflow.store.schemas import TABLES, VERSION_TABLES
from prereqflow.text import printable


def flat_tables(out: Location) -> FlatTables:
    """For a reader, who cannot mend the folder."""
    return FlatTables(out, in_catalog((listed_pointers(out) or derive_pointers(out)).values()), strict=True)


def run_query(out: Location, sql: str) -> pa.Table:
    """The result of one query, run from the published folder, which it cannot change."""
    if isinstance(out, S3Path):
        return s3.request(out, lambda _: _answer(out, sql))
    return _answer(out, sql)


def _answer(out: Location, sql: str) -> pa.Table:
    with catalog(flat_tables(out)) as connection:
        try:
            return connection.sql(_only_reading(connection, sql)).to_arrow_table()
        except duckdb.Error as error:
            raise _broken_off(out, error) or UsageError(_message(error)) from None


@contextmanager
def catalog(flat: FlatTables) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that has the catalog's views."""
    out = flat.out
    with ExitStack() as stack:
        connection, scratch = (
            stack.enter_context(db.connect()),
            Path(stack.enter_context(TemporaryDirectory())),
        )
        # Format 1 has no flat tables, and a run brings them up only as it ends.
        if is_copied := isinstance(out, S3Path) or any(flat.stale()):
            (scratch / FOLDER).mkdir()
            for table in (*TABLES, *VERSION_TABLES):
                (scratch / flat_name(table)).write_bytes(storage.parquet_bytes(flat.table(table)))
        if isinstance(out, S3Path):
            connection.execute("set autoload_known_extensions = false")
            connection.register_filesystem(stack.enter_context(s3.connected(out)))
        definitions = catalog_sql(flat, scratch if is_copied else None)
        stack.enter_context(chdir(scratch if isinstance(out, S3Path) else out))
        try:
            connection.execute(definitions)
        except duckdb.Error as error:
            damage = DataError(f"{out} cannot be read; run `prereqflow verify`. {_message(error)}")
            raise _broken_off(out, error) or damage from None
        yield connection.execute("set preserve_insertion_order = true; set lock_configuration = true")


def _broken_off(out: Location, error: duckdb.Error) -> TransientError | None:
    """DuckDB passes on a fault of the file system as text, with the Python frames in which it arose."""
    if isinstance(out, S3Path) and re.search(r"(s3fs|fsspec)/\w+\.py", str(error)):
        return TransientError(f"the storage broke off a read of {out}")
    return None


def _only_reading(connection: duckdb.DuckDBPyConnection, sql: str) -> str:
    match connection.extract_statements(sql):
        case [statement] if statement.type == duckdb.StatementType.SELECT:
            return sql
        case [statement] if statement.type == duckdb.StatementType.MULTI:
            # A statement with a PIVOT in it. Only one that reads can stand as a subquery.
            return f"select * from (\n{statement.query.rstrip().rstrip(';')}\n)"
    raise UsageError("query only reads: give one SELECT, and save its result with --to FILE")


def _message(error: duckdb.Error) -> str:
    return printable(str(error), keep="\n")
