"""PostgreSQL, streamed as Arrow through ADBC."""

import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from prereqflow.errors import PrereqflowError
from prereqflow.warehouse.faults import connection_fault, query_fault
from prereqflow.warehouse.statement import Batches, Statement, missing_extra

# Without these, a server that vanishes holds up the run for hours.
_DEFAULT_OPTIONS = {"connect_timeout": 30, "keepalives_idle": 60}
# Once rows flow the driver gives no SQLSTATE, only the server's message. With none, the connection was lost.
_STATE_OF_MESSAGE = {
    r"ERROR: +cannot execute .* in a read-only transaction": "25006",
    r"ERROR: +(canceling statement|deadlock detected|out of memory|could not (write|serialize))": "57000",
    r"ERROR: +permission denied": "42501",
    r"ERROR: ": "22000",
    r"": "08006",
}


def stream(url: str, statement: Statement) -> Batches:
    try:
        from adbc_driver_postgresql import dbapi  # type: ignore[import-untyped]
    except ImportError:
        raise missing_extra("postgres") from None

    for option, value in _DEFAULT_OPTIONS.items():
        if f"{option}=" not in url:
            url += f"{'&' if '?' in url else '?'}{option}={value}"
    fault: PrereqflowError | None = None
    connection = None
    try:
        connection = dbapi.connect(url)
        yield from _read(connection, statement)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        if connection is None:
            fault = connection_fault(str(error))
        else:
            fault = query_fault(_sqlstate(error), str(error))
    finally:
        if connection is not None:
            with suppress(dbapi.Error):
                connection.close()
    # Raised out here, so that the driver's error is not kept as its context.
    if fault:
        raise fault


def _sqlstate(error: Exception) -> str:
    guesses = (state for pattern, state in _STATE_OF_MESSAGE.items() if re.search(pattern, str(error)))
    return getattr(error, "sqlstate", None) or next(guesses)


def _read(connection: Any, statement: Statement) -> Batches:
    with connection.cursor() as cursor:
        cursor.execute("set transaction read only")
        # Given parameters, the driver holds the whole result in memory. So they are bound to settings of
        # the transaction, which the query reads.
        for name, value in statement.values.items():
            cursor.execute(f"select set_config('prereqflow.{name}', $1, true)", [value])
            cursor.fetchall()
        cursor.execute(statement.text(lambda name: f"current_setting('prereqflow.{name}')") + "\n")
        yield from cursor.fetch_record_batch()
