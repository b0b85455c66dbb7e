"""One transaction in each kind of database that tables can be delivered to."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from prereqflow import db
from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.sources.warehouse import faults
from prereqflow.sources.warehouse.drivers import database_file

# By Arrow's name: the type in PostgreSQL and DuckDB, and in SQLAlchemy.
_TYPES = {
    "string": ("text", "UnicodeText"),
    "int32": ("integer", "Integer"),
    "int64": ("bigint", "BigInteger"),
    "double": ("double precision", "Double"),
    "bool": ("boolean", "Boolean"),
    "date32[day]": ("date", "Date"),
    "timestamp[us]": ("timestamp", "DateTime"),
}
_LISTED = (
    "select {} from information_schema.{} where table_catalog = current_database() and table_schema = {}"
)
_BATCH_ROWS = 20_000
# A lock, or a server that is going down or has gone.
_MAY_PASS = (
    "(?i)lock|connection|server|shutting down|starting up|recovery|serialize|broken pipe|not in progress"
)


def _quoted(name: str) -> str:
    return f'"{name}"'


@dataclass(frozen=True)
class Session:
    """Names of tables and schemas are plain words, which the settings see to."""

    dialect: str
    run: Callable[[str], list[Any]]
    tables: Callable[[], list[str]]
    columns: Callable[[str], list[str]]
    delete: Callable[[str, dict[str, str]], object]  # the rows that have these values
    append: Callable[[str, pa.Table], object]
    quoted: Callable[[str], str] = _quoted
    type_name: Callable[[pa.DataType], str] = lambda kind: _TYPES[str(kind)][0]


class _Refused(Exception):
    """With the database's own words."""


@contextmanager
def transaction(address: str | Path, schema: str | None, *, is_private: bool = False) -> Iterator[Session]:
    """It is committed if all goes well. The database's words are shown unless they may quote a student."""
    try:
        with _opened(address, schema) as session:
            if is_private and (file := database_file(address)):
                file.chmod(0o600)
            yield session
        return
    except _Refused as refusal:
        words = str(refusal).rpartition("ERROR:")[2].strip().partition("\n")[0]
        kind = TransientError if re.search(_MAY_PASS, str(refusal)) else PrereqflowError
    if is_private and not re.match("permission denied|schema .* does not exist", words):
        words = "its reason may name a student, so look in the database's log"
    raise kind(f"the {'private ' * is_private}destination refused the tables: {words}")


def _opened(address: str | Path, schema: str | None) -> AbstractContextManager[Session]:
    """A file is DuckDB's, unless it or its suffix says SQLite."""
    if isinstance(address, Path):
        is_sqlite = address.suffix.lower() in (".sqlite", ".sqlite3")
        if address.is_file() and address.stat().st_size:
            with address.open("rb") as file:
                is_sqlite = file.read(6) == b"SQLite"
        return _sqlalchemy("sqlite://", schema, address) if is_sqlite else _duckdb(address, schema)
    scheme = address.partition("://")[0]
    if scheme == "duckdb" and (path := database_file(address)):
        return _duckdb(path, schema)
    return (_postgres if scheme in ("postgresql", "postgres") else _sqlalchemy)(address, schema)


def _session(
    dialect: str, run: Callable[..., list[Any]], append: Callable[[str, pa.Table], object], schema: str | None
) -> Session:
    """PostgreSQL and DuckDB differ only in how rows are added. `run` also takes parameters."""
    within = db.literal(schema) if schema else "current_schema()"

    def tables() -> list[str]:
        return [name for (name,) in run(_LISTED.format("table_name", "tables", within))]

    def columns(table: str) -> list[str]:
        listed = _LISTED.format("column_name", "columns", within)
        return [name for (name,) in run(f"{listed} and table_name = {db.literal(table)}")]

    def delete(table: str, values: dict[str, str]) -> None:
        name = ".".join(map(_quoted, filter(None, [schema, table])))
        equal = "".join(f" and {column} = ${n}" for n, column in enumerate(values, 1))
        run(f"delete from {name} where true{equal}", *values.values())

    return Session(dialect, run, tables, columns, delete, append)


@contextmanager
def _duckdb(path: Path, schema: str | None) -> Iterator[Session]:
    try:
        with db.connect(path) as connection:

            def run(sql: str, *values: str) -> list[Any]:
                return connection.execute(sql, values).fetchall()

            def append(table: str, rows: pa.Table) -> None:
                connection.register("delivered", rows)
                run(f"insert into {_quoted(schema or 'main')}.{_quoted(table)} by name from delivered")

            run("begin")
            yield _session("duckdb", run, append, schema)
            run("commit")
    except duckdb.Error as error:
        raise _Refused(error) from None


@contextmanager
def _postgres(url: str, schema: str | None) -> Iterator[Session]:
    try:
        from adbc_driver_postgresql import dbapi  # type: ignore[import-untyped]
    except ImportError:
        raise UsageError(faults.NO_DRIVER.format("postgres")) from None
    try:
        connection = dbapi.connect(
            url if "connect_timeout=" in url else f"{url}{'?&'['?' in url]}connect_timeout=30"
        )
    except dbapi.Error as error:
        raise faults.connection_fault(str(error)) from None
    try:
        with connection, connection.cursor() as cursor:

            def run(sql: str, *values: str) -> list[Any]:
                cursor.execute(sql, values or None)
                return cursor.fetchall() if cursor.description else []

            def append(table: str, rows: pa.Table) -> None:
                cursor.adbc_ingest(table, rows, mode="append", db_schema_name=schema)

            run("set local lock_timeout = '5min'")
            yield _session("postgresql", run, append, schema)
            connection.commit()
    except dbapi.Error as error:
        raise _Refused(error) from None


@contextmanager
def _sqlalchemy(url: str, schema: str | None, file: Path | None = None) -> Iterator[Session]:
    import sqlalchemy as sa

    try:
        address = sa.make_url(url).set(database=str(file) if file else None)
        connection = sa.create_engine(address, hide_parameters=True, poolclass=sa.NullPool).connect()
    except sa.exc.DBAPIError as error:
        raise faults.connection_fault(str(error.orig)) from None
    except (ImportError, sa.exc.NoSuchModuleError):
        raise UsageError("the destination's URL needs a driver or dialect; install it with pip") from None
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError(faults.BAD_URL) from None

    def run(sql: str) -> list[Any]:
        result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
        return list(result) if result.returns_rows else []

    def tables() -> list[str]:
        return [
            *sa.inspect(connection).get_table_names(schema),
            *sa.inspect(connection).get_view_names(schema),
        ]

    def columns(table: str) -> list[str]:
        return [column["name"] for column in sa.inspect(connection).get_columns(table, schema)]

    def delete(table: str, values: dict[str, str]) -> None:
        equal = (sa.column(name) == value for name, value in values.items())
        connection.execute(sa.table(table, schema=schema).delete().where(*equal))

    def kind(arrow: pa.DataType) -> Any:
        return getattr(sa, _TYPES[str(arrow)][1])()

    def append(table: str, rows: pa.Table) -> None:
        target = sa.table(table, *(sa.column(f.name, kind(f.type)) for f in rows.schema), schema=schema)
        for batch in filter(len, rows.to_batches(_BATCH_ROWS)):
            connection.execute(target.insert(), batch.to_pylist())

    dialect = connection.dialect
    try:
        with connection, connection.begin():
            if dialect.name == "sqlite":
                run("begin")  # Its driver would leave `create table` outside the transaction.
            quoted = dialect.identifier_preparer.quote
            yield Session(
                dialect.name, run, tables, columns, delete, append, quoted, lambda t: kind(t).compile(dialect)
            )
    except sa.exc.DBAPIError as error:
        raise _Refused(error.orig or error) from None
