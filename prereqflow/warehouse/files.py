"""DuckDB and SQLite files, opened read-only."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa

from prereqflow import db
from prereqflow.errors import DataError, PrereqflowError, TransientError, UsageError
from prereqflow.warehouse.faults import BAD_VALUE, WRITES, wrong_query
from prereqflow.warehouse.statement import BATCH_ROWS, Batches, Statement, as_text


def stream(database: Path, statement: Statement, spill: Path) -> Batches:
    try:
        with database.open("rb") as file:
            header = file.read(16)
    except OSError as error:
        raise UsageError(f"cannot read the database {database}: {error.strerror}") from None
    try:
        if header == b"SQLite format 3\0":
            yield from _read_sqlite(database, statement)
        elif header[8:12] == b"DUCK":
            yield from _read_duckdb(database, statement, spill)
        else:
            raise DataError(f"{database.name} is neither a DuckDB nor a SQLite file; list a log under paths")
        return
    except (sqlite3.Error, duckdb.Error, pa.ArrowException, OSError) as error:
        fault = _fault(database, error)
    raise fault


def _read_sqlite(database: Path, statement: Statement) -> Batches:
    with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        cursor = connection.execute(statement.text(":{}".format), statement.values)
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield as_text((column[0] for column in cursor.description), rows)


def _read_duckdb(database: Path, statement: Statement, spill: Path) -> Batches:
    with db.connect(spill=spill / "query-spill") as connection:
        connection.execute(f"attach {db.literal(database)} as warehouse (read_only); use warehouse")
        text = statement.text("${}".format)
        # A read-only database does not stop `copy ... to` or `install`.
        if [parsed.type for parsed in connection.extract_statements(text)] != [duckdb.StatementType.SELECT]:
            raise UsageError(WRITES)
        yield from connection.sql(text, params=statement.values).to_arrow_reader(BATCH_ROWS)


def _fault(database: Path, error: Exception) -> PrereqflowError:
    message = str(error)
    if "database is locked" in message or "Could not set lock" in message:
        return TransientError(f"{database.name} is locked by a program that writes to it; run again later")
    if "readonly database" in message:
        return UsageError(WRITES)
    if isinstance(error, duckdb.ProgrammingError) and message.startswith(("Parser", "Binder", "Catalog")):
        return wrong_query(message)
    if isinstance(error, sqlite3.Error) and message.startswith(
        ("no such", "near ", "ambiguous", "incomplete")
    ):
        return wrong_query(message)
    if isinstance(error, duckdb.IOException) or "malformed" in message:
        return DataError(f"{database.name} is damaged, or its query reads a file that is; copy it again")
    return DataError(BAD_VALUE)
