"""Running one query, read-only and within its time, in each kind of database."""

import os
import sqlite3
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from prereqflow import db
from prereqflow.errors import DataError, UsageError
from prereqflow.sources.warehouse import faults

# The names and the columns of each batch of rows.
Batches = Generator[tuple[list[str], Sequence[Any]], None, None]
_BATCH_ROWS = 100_000
# Without these, a server that vanishes holds up the run for hours.
_POSTGRES_OPTIONS = {"connect_timeout": 30, "keepalives_idle": 60}
_READ_ONLY = "set transaction read only"
# Other databases have no such statements. There the transaction is rolled back, as it is in these.
_OPENING = {
    "postgresql": [_READ_ONLY, "set local statement_timeout = {ms}"],
    "mysql": ["set session max_execution_time = {ms}, lock_wait_timeout = {seconds}", _READ_ONLY],
    "mariadb": ["set session max_statement_time = {seconds}, lock_wait_timeout = {seconds}", _READ_ONLY],
    "oracle": [_READ_ONLY],
}


class Query(NamedTuple):
    pieces: list[str]  # SQL and the names of parameters, in turn
    values: dict[str, str]
    seconds: float

    def text(self, placeholder: str, colon: str = ":") -> str:
        """The query in a driver's own spelling of parameters."""
        return "".join(
            placeholder.format(p) if n % 2 else p.replace(":", colon) for n, p in enumerate(self.pieces)
        )

    def opening(self, dialect: str) -> list[str]:
        limits = {"ms": int(self.seconds * 1000) or 1, "seconds": int(self.seconds) or 1}
        return [statement.format(**limits) for statement in _OPENING.get(dialect, [])]


def stream(address: str | Path, query: Query, folder: Path) -> Batches:
    if file := database_file(address):
        return _file(file, query, folder)
    is_plain = str(address).partition("://")[0] in ("postgresql", "postgres")
    return (_postgres if is_plain else _sqlalchemy)(str(address), query)


def database_file(address: str | Path) -> Path | None:
    if isinstance(address, Path):
        return address
    scheme, _, rest = address.partition("://")
    return Path(rest[1:].partition("?")[0]) if scheme.partition("+")[0] in ("duckdb", "sqlite") else None


def dialect_of(address: str | Path) -> str:
    if file := database_file(address):
        with suppress(OSError), file.open("rb") as stream:
            return "duckdb" if stream.read(12)[8:] == b"DUCK" else "sqlite"
        return ""
    scheme = str(address).partition("://")[0].partition("+")[0]
    return "postgresql" if scheme == "postgres" else scheme


@contextmanager
def _time_limit(seconds: float, cancel: Callable[[], object]) -> Iterator[None]:
    timer = threading.Timer(seconds, cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _file(database: Path, query: Query, folder: Path) -> Batches:
    try:
        with database.open("rb") as file:
            header = file.read(20)
    except OSError as error:
        raise UsageError(f"cannot read the database {database}: {error.strerror}") from None
    try:
        if header.startswith(b"SQLite format 3\0"):
            # In WAL mode a reader makes files beside the database. Where it cannot, and there is no log,
            # nothing is writing.
            is_still = header[18] == 2 and not Path(f"{database}-wal").exists()
            is_still &= not os.access(database.parent, os.W_OK, effective_ids=True)
            uri = f"{database.absolute().as_uri()}?mode=ro&immutable={is_still:d}"
            with (
                closing(sqlite3.connect(uri, uri=True)) as sqlite,
                _time_limit(query.seconds, sqlite.interrupt),
            ):
                cursor = sqlite.execute(query.text(":{}"), query.values)
                while rows := cursor.fetchmany(_BATCH_ROWS):
                    yield [column[0] for column in cursor.description], list(zip(*rows, strict=True))
        elif header[8:12] == b"DUCK":
            with db.connect(spill=folder / "query-spill") as duck, _time_limit(query.seconds, duck.interrupt):
                duck.execute(f"attach {db.literal(database)} as warehouse (read_only); use warehouse")
                # A read-only database does not stop `copy ... to` or `install`.
                if [one.type for one in duck.extract_statements(query.text("${}"))] != [
                    duckdb.StatementType.SELECT
                ]:
                    raise UsageError(faults.WRITES)
                for batch in duck.sql(query.text("${}"), params=query.values).to_arrow_reader(_BATCH_ROWS):
                    yield batch.schema.names, batch.columns
        else:
            raise DataError(f"{database.name} is neither a DuckDB nor a SQLite file; list a log under paths")
        return
    except (sqlite3.Error, duckdb.Error, pa.ArrowException, OSError) as error:
        fault = faults.file_fault(database.name, error)
    raise fault  # Out here, so that the driver's error is not kept as its context.


def _postgres(url: str, query: Query) -> Batches:
    try:
        from adbc_driver_postgresql import dbapi  # type: ignore[import-untyped]
    except ImportError:
        raise UsageError(faults.NO_DRIVER.format("postgres")) from None
    for option, value in _POSTGRES_OPTIONS.items():
        url += "" if f"{option}=" in url else f"{'&' if '?' in url else '?'}{option}={value}"
    connection = None
    try:
        with (connection := dbapi.connect(url)).cursor() as cursor:
            for statement in query.opening("postgresql"):
                cursor.execute(statement)
            # Given parameters, the driver holds the whole result in memory. So they are bound to settings of
            # the transaction, which the query reads.
            for name, text in query.values.items():
                cursor.execute(f"select set_config('prereqflow.{name}', $1, true)", [text])
                cursor.fetchall()
            cursor.execute(query.text("current_setting('prereqflow.{}')") + "\n")
            yield from ((batch.schema.names, batch.columns) for batch in cursor.fetch_record_batch())
        return
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        fault = faults.query_fault(error) if connection else faults.connection_fault(str(error))
    finally:
        with suppress(dbapi.Error):
            connection and connection.close()
    raise fault


def _sqlalchemy(url: str, query: Query) -> Batches:
    try:
        from sqlalchemy import NullPool, create_engine, exc, text
    except ImportError:
        raise UsageError(faults.NO_DRIVER.format("sqlalchemy")) from None
    connection, fault = None, Exception()
    try:
        with create_engine(url, hide_parameters=True, poolclass=NullPool).connect() as connection:
            is_mariadb = getattr(connection.dialect, "is_mariadb", False)
            for statement in query.opening("mariadb" if is_mariadb else connection.dialect.name):
                connection.exec_driver_sql(statement)
            with _time_limit(query.seconds, getattr(connection.connection, "cancel", lambda: None)):
                options = {"yield_per": _BATCH_ROWS}
                result = connection.execute(
                    text(query.text(":{}", r"\:")), query.values, execution_options=options
                )
                for rows in result.partitions() if result.returns_rows else ():
                    yield list(result.keys()), list(zip(*rows, strict=True))
        return
    except exc.DBAPIError as error:
        cause = error.orig or error
        fault = faults.query_fault(cause) if connection else faults.connection_fault(str(cause))
    except ImportError as error:
        fault = UsageError(f"the database's URL needs the driver {error.name}; install it with pip")
    except exc.NoSuchModuleError:
        fault = UsageError(
            "SQLAlchemy does not know the kind of database in the URL; install its dialect with pip"
        )
    except (exc.ArgumentError, ValueError):
        fault = UsageError(faults.BAD_URL)
    raise fault
