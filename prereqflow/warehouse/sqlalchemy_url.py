"""Any other database, through SQLAlchemy and the driver that its URL names."""

from typing import TYPE_CHECKING

from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.warehouse.faults import BAD_URL, connection_fault, query_fault, wrong_query
from prereqflow.warehouse.statement import BATCH_ROWS, Batches, Statement, as_text, missing_extra

if TYPE_CHECKING:
    from sqlalchemy import Engine
    from sqlalchemy.exc import DBAPIError

# Other databases have no such statement. There the transaction is rolled back, as it is in these.
_HAVE_READ_ONLY_TRANSACTIONS = ("postgresql", "mysql", "mariadb", "oracle")


def stream(url: str, statement: Statement) -> Batches:
    engine = _engine(url)
    from sqlalchemy import exc, text

    query = text(statement.text(":{}".format, escape=lambda sql: sql.replace(":", r"\:")))
    is_connected = False
    try:
        with engine.connect() as connection:
            is_connected = True
            if engine.dialect.name in _HAVE_READ_ONLY_TRANSACTIONS:
                connection.exec_driver_sql("set transaction read only")
            result = connection.execute(query, statement.values, execution_options={"yield_per": BATCH_ROWS})
            if result.returns_rows:
                for rows in result.partitions():
                    yield as_text(result.keys(), rows)
        return
    except exc.DBAPIError as error:
        fault = _fault(error) if is_connected else connection_fault(str(error.orig))
    finally:
        engine.dispose()
    raise fault


def _engine(url: str) -> "Engine":
    try:
        from sqlalchemy import create_engine, exc
    except ImportError:
        raise missing_extra("sqlalchemy") from None
    try:
        return create_engine(url, hide_parameters=True)
    except ImportError as error:
        message = f"the database's URL needs the driver {error.name}; install it with pip"
    except exc.NoSuchModuleError:
        message = "SQLAlchemy does not know the kind of database in the URL; install its dialect with pip"
    except (exc.ArgumentError, ValueError):
        message = BAD_URL
    raise UsageError(message)


def _fault(error: "DBAPIError") -> PrereqflowError:
    from sqlalchemy import exc

    sqlstate = getattr(error.orig, "sqlstate", None) or getattr(error.orig, "pgcode", None) or ""
    if not sqlstate and (error.connection_invalidated or isinstance(error, exc.OperationalError)):
        return TransientError("the database broke off the query, so none of its rows were used; run again")
    if not sqlstate and isinstance(error, exc.ProgrammingError):
        return wrong_query("check its syntax, its tables and its columns in the database's own client")
    return query_fault(sqlstate, str(error.orig))
