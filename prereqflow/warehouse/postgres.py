"""PostgreSQL, streamed as Arrow through ADBC."""

from contextlib import suppress
from typing import Any

import pyarrow as pa

from prereqflow.errors import PrereqflowError
from prereqflow.warehouse.faults import connection_fault, query_fault
from prereqflow.warehouse.statement import Batches, Statement, missing_extra

_CONNECTION_LOST = "08006"
_CONNECT_SECONDS = 30


def stream(url: str, statement: Statement) -> Batches:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise missing_extra("postgres") from None

    if "connect_timeout=" not in url:
        url += f"{'&' if '?' in url else '?'}connect_timeout={_CONNECT_SECONDS}"
    fault: PrereqflowError | None = None
    connection = None
    try:
        connection = dbapi.connect(url)
        yield from _read(connection, statement)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        if connection is None:
            fault = connection_fault(str(error))
        else:
            fault = query_fault(getattr(error, "sqlstate", None) or _CONNECTION_LOST, str(error))
    finally:
        if connection is not None:
            with suppress(dbapi.Error):
                connection.close()
    # Raised out here, so that the driver's error is not kept as its context.
    if fault:
        raise fault


def _read(connection: Any, statement: Statement) -> Batches:
    with connection.cursor() as cursor:
        cursor.execute("set transaction read only")
        # The driver streams only a query without parameters, so they are bound to settings that it reads.
        for name, value in statement.values.items():
            cursor.execute(f"select set_config('prereqflow.{name}', $1, true)", [value])
            cursor.fetchall()
        cursor.execute(statement.text(lambda name: f"current_setting('prereqflow.{name}')") + "\n")
        yield from cursor.fetch_record_batch()
